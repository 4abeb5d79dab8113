# What runs on a runtime of its own choice, whichever device the other tests have.
set(on ${PROJECT_SOURCE_DIR}/tools/on.sh)
set(cli $<TARGET_FILE:clgemm-cli>)

clgemm_add_command_test("runtimes: Oclgrind finds nothing in the quick selftest" ${on} oclgrind
                        env OCLGRIND_UNINITIALIZED=1 ${cli} selftest --quick)
clgemm_add_command_test("runtimes: the quick selftest passes on rusticl" ${on} rusticl ${cli}
                        selftest --quick)
clgemm_add_command_test(
  "runtimes: spans of k are added within C's edge on rusticl" ${on} rusticl ${cli} run -m 13 -n 43 -k 700
  --plan tiled:tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=1,split_k=4)
clgemm_add_command_test("runtimes: level 3 passes on rusticl" ${on} rusticl ${cli} selftest
                        --routine level3 --type f32)
clgemm_add_command_test("runtimes: rusticl's lack of f64 is a clear error" ${on} rusticl
                        $<TARGET_FILE:test_cli> "a type that the device lacks*")
foreach(runtime pocl7 intel rusticl)
  clgemm_add_command_test("runtimes: the whole selftest passes on ${runtime}" WIDE ${on} ${runtime}
                          ${cli} selftest)
endforeach()

clgemm_add_command_test("runtimes: PoCL 5 takes the inline assembly of the CPU's units" WIDE ${on} pocl5
                        $<TARGET_FILE:test_api> "*the CPU's units*")

# A test of the tests: each of these options must draw a finding.
function(clgemm_expect_finding title runtime option)
  set(name "runtimes: ${title}")
  set(plan tiled:tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=1)
  # A program that comes from a cache, ours or PoCL's, draws no warning.
  set(uncached CLGEMM_CACHE_DIR=/dev/null POCL_KERNEL_CACHE=0)
  clgemm_add_command_test(${name} ${on} ${runtime} env ${uncached} CLGEMM_BUILD_OPTIONS=${option}
                          ${cli} run -m 5 -n 6 -k 7 --repeat 1 --plan ${plan})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "^$" PASS_REGULAR_EXPRESSION
                                          "${findings}" SKIP_REGULAR_EXPRESSION "^SKIPPED")
endfunction()
clgemm_expect_finding("a missing barrier counts as a finding" oclgrind "-Dbarrier=mem_fence")
clgemm_expect_finding("a compiler's warning counts as a finding" pocl "-DWIDTH=0")
