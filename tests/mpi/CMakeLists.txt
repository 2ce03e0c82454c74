add_executable(ranks ranks.c)
target_link_libraries(ranks PRIVATE test_support MPI::MPI_C)

set(on_three_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
add_test(NAME mpi COMMAND ${on_three_ranks} $<TARGET_FILE:ranks>)
if(UNNORM_EXAMPLES)
  add_test(NAME mpi_example COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/example.sh ${on_three_ranks}
           $<TARGET_FILE:fit_across_ranks>)
endif()

# A failed assertion must end all ranks. Open MPI is kept to this host, and allowed to run in a
# container that has only root and fewer than three cores.
set(environment
    CMOCKA_TEST_ABORT=1 OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none)
get_directory_property(names TESTS)
set_tests_properties(${names} PROPERTIES TIMEOUT 300 PROCESSORS 3 ENVIRONMENT "${environment}")
