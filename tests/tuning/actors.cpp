// Preloaded into the tuner, this has its candidates play the roles in the variable ROLES, in the
// order in which they first appear. The file "cast" remembers them from one child to the next. All
// of them run the plain kernel, which spares the builds.
#include <clgemm/clgemm.h>
#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace {

/// Once the roles have run out, the user presses Ctrl-C.
std::string role_of(const std::string& plan) {
  std::istringstream roles(std::getenv("ROLES"));
  std::ifstream cast("cast");
  for (std::string role, known; roles >> role;) {
    if (!(cast >> known)) std::ofstream("cast", std::ios::app) << (known = plan) << '\n';
    if (known == plan) return role;
  }
  kill(getppid(), SIGINT);
  return "hanging";
}

}  // namespace

clgemm_status clgemm_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_gemm_options* options) {
  static const auto real = reinterpret_cast<decltype(&clgemm_gemm)>(dlsym(RTLD_NEXT, __func__));
  static const int64_t tuned_k = a->cols;
  static std::map<std::string, int> turns;
  static std::string last;
  if (last != options->plan) ++turns[last = options->plan];

  const std::string role = role_of(options->plan);
  if (role == "crashing") std::raise(SIGKILL);
  while (role == "hanging") pause();
  if (role == "wrong" || (role == "narrow" && a->cols != tuned_k)) alpha.real *= 2;
  const bool slow = role == "slow" || (role == "lucky" && turns[last] > 3);
  usleep(slow ? 60'000 : role == "usual" ? 25'000 : 2'000);

  clgemm_matrix left = *a, right = *b;
  if (role == "hasty") left.cols = right.rows = a->cols - a->cols / 4;

  clgemm_gemm_options plain = *options;
  plain.plan = role == "failing" ? "nonesuch" : "plain";
  return real(handle, alpha, &left, &right, beta, c, &plain);
}
