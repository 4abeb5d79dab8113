// A program that knows nothing of libclgemm: `client SCENARIO TYPE ROUNDS LEAST MOST`. In a round
// it calls each routine once, with extents from LEAST to MOST. It prints each wrong result.
//
// With FAIL_UPLOAD=N or FAIL_DOWNLOAD=N, the Nth such transfer of a call is refused. With
// LOSE_UPLOAD=N or LOSE_DOWNLOAD=N it is accepted, and fails later. The scenario "flaky" spares
// every other call.
#include "host/trial.hpp"
#include "platform/process.hpp"

#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <iostream>
#include <map>
#include <thread>

namespace {

using namespace clgemm;

Type type;
int rounds, least, most;
bool flaky = false;
std::atomic<int> uploads, downloads;  ///< Of the present call.
std::atomic<bool> spared = false;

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

void rounding_upward() {
  std::fesetround(FE_UPWARD);
  sweep();
}

void with_signals() {
  static volatile std::sig_atomic_t heard = 0;
  std::signal(SIGUSR1, [](int) { heard = 1; });
  std::signal(SIGFPE, SIG_DFL);  // A sanitizer has a handler of its own there.
  sweep();
  std::raise(SIGUSR1);
  if (heard == 0) complain("SIGUSR1 was swallowed");
  for (const int signal : {SIGFPE, SIGINT, SIGTERM, SIGXCPU}) {
    const auto handler = std::signal(signal, SIG_DFL);
    if (handler != SIG_DFL && handler != SIG_IGN) complain("a signal has been taken over");
  }
}

/// One call, from a thread with a small stack and a cancellation pending.
void on_a_frail_thread() {
  std::mt19937 dice(1);
  test::Trial trial(dice, host::Routine::gemm, type, least, most);
  const auto call = [](void* argument) -> void* {
    pthread_cancel(pthread_self());
    static_cast<test::Trial*>(argument)->call_in(RTLD_DEFAULT);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{128} << 10);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, call, &trial) == 0) pthread_join(thread, nullptr);
  complain(trial.fault());
}

bool is_due(const char* variable, int transfer) {
  return !spared && platform::environment(variable) == std::to_string(transfer);
}

template <class Function>
Function* original(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

cl_int lose(cl_command_queue queue, cl_event* event) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  *event = clCreateUserEvent(context, nullptr);
  return clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
}

}  // namespace

// The transfers that block are those of a program's proof, and are left alone.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they vary with the headers.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* data, cl_uint count, const cl_event* waits,
                           cl_event* event) {
  if (!blocking && is_due("FAIL_DOWNLOAD", ++downloads)) return CL_OUT_OF_RESOURCES;
  if (!blocking && is_due("LOSE_DOWNLOAD", downloads)) return lose(queue, event);
  return original(clEnqueueReadBuffer, __func__)(queue, buffer, blocking, offset, size, data, count,
                                                 waits, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* data, cl_uint count, const cl_event* waits,
                            cl_event* event) {
  if (!blocking && is_due("FAIL_UPLOAD", ++uploads)) return CL_OUT_OF_RESOURCES;
  if (!blocking && is_due("LOSE_UPLOAD", uploads)) return lose(queue, event);
  return original(clEnqueueWriteBuffer, __func__)(queue, buffer, blocking, offset, size, data,
                                                  count, waits, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios{
      {"sweep", [] { sweep(); }},  {"flaky", sparing_some},   {"threads", on_threads},
      {"fork", around_a_fork},     {"exit", at_exit},         {"traps", with_traps},
      {"upward", rounding_upward}, {"signals", with_signals}, {"frail", on_a_frail_thread}};
  if (argc != 6) return EXIT_FAILURE;
  type = type_named(argv[2]).value();
  rounds = std::stoi(argv[3]);
  least = std::stoi(argv[4]);
  most = std::stoi(argv[5]);
  scenarios.at(argv[1])();
}
