// A program that knows nothing of libclgemm: `client SCENARIO TYPE ROUNDS LEAST MOST`. In a round
// it calls each routine once, with extents from LEAST to MOST. It prints each wrong result.
//
// With FAIL_UPLOAD=N or FAIL_DOWNLOAD=N, the Nth such transfer of a call is refused. With
// LOSE_DOWNLOAD=N it is accepted, and fails later. The scenario "flaky" spares every other call.
#include "core/environment.hpp"
#include "host/trial.hpp"

#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <iostream>
#include <map>
#include <thread>

namespace {

using namespace clgemm;

Type type;
int rounds, least, most;
bool flaky = false;
thread_local int uploads, downloads;  ///< Of the present call.
thread_local bool spared = false;

void complain(const std::string& fault) {
  if (!fault.empty()) std::cout << fault + '\n' << std::flush;
}

void sweep(unsigned seed = 1) {
  std::mt19937 dice(seed);
  for (int round = 0; round < rounds; ++round) {
    for (const host::Routine routine : test::routines_for(type)) {
      const test::Trial trial(dice, routine, type, least, most);
      uploads = downloads = 0;
      spared = flaky && (round + static_cast<int>(routine)) % 2 == 0;
      trial.call_in(RTLD_DEFAULT);
      complain(trial.fault());
    }
  }
}

void sparing_some() {
  flaky = true;
  sweep();
}

void on_threads() {
  std::vector<std::jthread> threads(4);
  for (unsigned seed = 0; seed < threads.size(); ++seed) threads[seed] = std::jthread(sweep, seed);
}

void around_a_fork() {
  sweep();
  const pid_t child = fork();
  if (child == 0) {
    sweep();
    _exit(0);
  }
  int status = -1;
  if (waitpid(child, &status, 0) != child || status != 0) complain("the child failed");
  sweep();
}

void at_exit() {
  std::atexit([] { sweep(); });
  sweep();
}

void with_traps() {
  std::mt19937 dice(1);
  const test::Trial trial(dice, host::Routine::gemm, type, least, most);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  trial.call_in(RTLD_DEFAULT);
  if (fedisableexcept(FE_ALL_EXCEPT) != FE_ALL_EXCEPT) complain("the traps have changed");
  complain(trial.fault());
}

bool is_due(const char* variable, int transfer) {
  return !spared && environment(variable) == std::to_string(transfer);
}

template <class Function>
Function* original(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

cl_event failed_event(cl_command_queue queue) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  cl_event event = clCreateUserEvent(context, nullptr);
  clSetUserEventStatus(event, CL_OUT_OF_RESOURCES);
  return event;
}

}  // namespace

// The transfers that block are those of a program's proof, and are left alone.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they vary with the headers.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* data, cl_uint count, const cl_event* waits,
                           cl_event* event) {
  if (!blocking && is_due("FAIL_DOWNLOAD", ++downloads)) return CL_OUT_OF_RESOURCES;
  if (!blocking && is_due("LOSE_DOWNLOAD", downloads)) {
    *event = failed_event(queue);
    return CL_SUCCESS;
  }
  return original(clEnqueueReadBuffer, __func__)(queue, buffer, blocking, offset, size, data, count,
                                                 waits, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* data, cl_uint count, const cl_event* waits,
                            cl_event* event) {
  if (!blocking && is_due("FAIL_UPLOAD", ++uploads)) return CL_OUT_OF_RESOURCES;
  return original(clEnqueueWriteBuffer, __func__)(queue, buffer, blocking, offset, size, data,
                                                  count, waits, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios{
      {"sweep", [] { sweep(); }}, {"flaky", sparing_some}, {"threads", on_threads},
      {"fork", around_a_fork},    {"exit", at_exit},       {"traps", with_traps}};
  if (argc != 6) return EXIT_FAILURE;
  type = type_named(argv[2]).value();
  rounds = std::stoi(argv[3]);
  least = std::stoi(argv[4]);
  most = std::stoi(argv[5]);
  scenarios.at(argv[1])();
}
