/* A C program that takes its steps from its arguments, in pairs of a word and a plug-in:
 *
 *   now, lazy, global   open it, in that way
 *   close               close it
 *   jump                multiply through its forward()
 *   direct              multiply by its dgemm_, with narrow integers
 *   crowd               call its fortran() from four threads, while this one forks and opens
 *   absent              complain if such a library is loaded
 *   which               print the name of its file
 *   replace             put next.so in the place of its file
 *   enter               go to the folder of that name
 *   any other word      call the function of that name
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void Step(void);
typedef void Gemm(const char*, const char*, const void*, const void*, const void*, const double*,
                  const double*, const void*, const double*, const void*, const double*, double*,
                  const void*);

static void* checked(void* found) {
  if (found != NULL) return found;
  const char* cause = dlerror();
  puts(cause != NULL ? cause : "not loaded");
  exit(EXIT_FAILURE);
}

/* It leaves the count of handles as it is. */
static void* handle_of(const char* name) {
  void* handle = checked(dlopen(name, RTLD_LAZY | RTLD_NOLOAD));
  dlclose(handle);
  return handle;
}

#define FIND(Type, plugin, name) (__extension__(Type*) checked(dlsym(handle_of(plugin), name)))

static void multiply(Gemm* gemm, int integer_bytes) {
  const double one = 1, zero = 0, a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
  const long long wide = 2;
  const int narrow[] = {2, -1};
  const void* two = integer_bytes == 8 ? (const void*)&wide : narrow;
  double c[4] = {0};
  gemm("N", "N", two, two, two, &one, a, two, b, two, &zero, c, two);
  if (c[0] != 23 || c[1] != 34 || c[2] != 31 || c[3] != 46) puts("a wrong product");
}

static void* repeat(void* step) {
  for (int i = 0; i < 500; ++i) (__extension__(Step*) step)();
  return NULL;
}

static void crowd(Step* step) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, repeat, __extension__(void*) step);
  for (int i = 0; i < 20; ++i) {
    dlclose(checked(dlopen("libresolv.so.2", RTLD_NOW)));
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      step();
      _exit(0);
    }
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0) puts("a child failed");
  }
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}

static void print_file(const char* name) {
  const struct link_map* object = NULL;
  dlinfo(handle_of(name), RTLD_DI_LINKMAP, (void*)&object);
  char* file = realpath(object->l_name, NULL);
  puts(basename(file));
  free(file);
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (int i = 1; i + 1 < argc; i += 2) {
    const char *word = argv[i], *plugin = argv[i + 1];
    if (strcmp(word, "now") == 0) {
      checked(dlopen(plugin, RTLD_NOW));
    } else if (strcmp(word, "lazy") == 0) {
      checked(dlopen(plugin, RTLD_LAZY));
    } else if (strcmp(word, "global") == 0) {
      checked(dlopen(plugin, RTLD_NOW | RTLD_GLOBAL));
    } else if (strcmp(word, "close") == 0) {
      dlclose(handle_of(plugin));
    } else if (strcmp(word, "jump") == 0) {
      multiply(FIND(Gemm, plugin, "forward"), *FIND(int, plugin, "integer_bytes"));
    } else if (strcmp(word, "direct") == 0) {
      multiply(FIND(Gemm, plugin, "dgemm_"), 4);
    } else if (strcmp(word, "crowd") == 0) {
      crowd(FIND(Step, plugin, "fortran"));
    } else if (strcmp(word, "absent") == 0) {
      if (dlopen(plugin, RTLD_LAZY | RTLD_NOLOAD) != NULL) printf("%s is loaded\n", plugin);
    } else if (strcmp(word, "which") == 0) {
      print_file(plugin);
    } else if (strcmp(word, "replace") == 0) {
      if (rename("next.so", plugin) != 0) return EXIT_FAILURE;
    } else if (strcmp(word, "enter") == 0) {
      if (chdir(plugin) != 0) return EXIT_FAILURE;
    } else {
      FIND(Step, plugin, word)();
    }
  }
  return 0;
}
