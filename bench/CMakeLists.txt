add_library(lazuli_bench STATIC workload.c)
target_compile_definitions(lazuli_bench PUBLIC BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(lazuli_bench PUBLIC lazuli_cli m ${CMAKE_DL_LIBS})

foreach(program suite overheads growth products)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE lazuli_bench)
endforeach()

add_test(NAME bench/suite
         COMMAND suite --device cpu --shrink 64 ${CMAKE_CURRENT_SOURCE_DIR}/workloads/causal_softmax.lz)
add_test(NAME bench/overheads COMMAND overheads nodes)
add_test(NAME bench/growth COMMAND growth scalar)
add_test(NAME bench/products COMMAND products --shrink 16)

set(oracles ${PROJECT_SOURCE_DIR}/tests/graph/elementwise)
add_executable(accuracy accuracy.c ${oracles}/functions.c ${oracles}/numbers.c)
target_include_directories(accuracy PRIVATE ${oracles})
target_link_libraries(accuracy PRIVATE lazuli_bench)
add_test(NAME bench/accuracy COMMAND accuracy cpu 1 exp)
