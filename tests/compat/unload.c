/* Loads each drop-in, multiplies, unloads it, and at last exits without releasing anything. */
#include <clBLAS.h>
#include <clblast_c.h>
#include <clblast_half.h>
#include <clgemm/clgemm.h>

#include <dlfcn.h>

#define FIND(library, name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

int main(int argc, char** argv) {
  cl_device_id device = NULL;
  if (argc != 3 || clgemm_select_device(NULL, &device) != CLGEMM_SUCCESS) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  float values[] = {2, 3, 1};
  cl_mem all = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);

  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL) return 2;
    FIND(library, CLBlastSgemm)
    (CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, 1, 1, 1, 1, all, 0, 1, all, 1,
     1, 1, all, 2, 1, &queue, NULL);
    dlclose(library);

    library = dlopen(argv[2], RTLD_NOW);
    if (library == NULL) return 3;
    FIND(library, clblasSetup)();
    FIND(library, clblasSgemm)
    (clblasRowMajor, clblasNoTrans, clblasNoTrans, 1, 1, 1, 1, all, 0, 1, all, 1, 1, 1, all, 2, 1,
     1, &queue, 0, NULL, NULL);
    dlclose(library);
  }
  clEnqueueReadBuffer(queue, all, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  return values[2] == 25 ? 0 : 4;
}
