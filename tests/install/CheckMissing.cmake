# Configures without the packages that are optional, and without each that is not.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/Common.cmake)

set(configure ${CMAKE_COMMAND} -S ${SOURCE} -B build -DBUILD_TESTING=OFF)
run(${configure} -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON)
foreach(package OpenCL fmt nlohmann_json CLI11 PNG)
  expect_failure("libclgemm needs ${package}.* Debian and Ubuntu: [a-z0-9-]+-dev" ${configure}
                 "-UCMAKE_DISABLE_FIND_PACKAGE_*" -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON)
endforeach()
run(${configure} -DCLGEMM_BUILD_CLI=OFF)
finish()
