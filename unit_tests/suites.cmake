# A CTest test for each GoogleTest suite and execution space. They are listed here because asking
# the program would mean running it at build time, which a login node with no GPU cannot do.

# These fill a GPU's memory, or time kernels, or repeat one for long.
set(whole_gpu_suites
  ConvCuda ConvMaps CoreWorkspace Program ReliabilityCuda SpgemmCuda SpgemmData SpgemmHuge
  SpgemmPlans SpmvHuge SpmvModel SptrsvProgress)
set(listed "")

function(quintet_add_suite name suite filter)
  string(REGEX MATCH "^(GaussSeidel|[A-Z][a-z]+)" family ${suite})
  string(REPLACE GaussSeidel gauss_seidel family ${family})
  string(TOLOWER ${family} family)
  set(share "")
  if(suite IN_LIST whole_gpu_suites AND quintet_gpu_space IN_LIST ARGN)
    set(share WHOLE_GPU)
  endif()
  add_test(NAME ${name} COMMAND quintet_tests "--gtest_filter=${filter}")
  quintet_schedule_test(${name} LABELS ${family} SPACES ${ARGN} ${share})
  set_property(TEST ${name} PROPERTY SKIP_RETURN_CODE 77)  # if any case was skipped, and none failed
  if(suite MATCHES "Data$")
    set_property(TEST ${name} APPEND PROPERTY LABELS data)
  endif()
  set(listed "${listed}${filter}:" PARENT_SCOPE)
endfunction()

foreach(space IN LISTS quintet_spaces)
  string(REPLACE "Kokkos::" "" name ${space})
  foreach(suite
      BfsPlans BfsProperties BfsResults
      ConvGradients ConvLayers ConvMaps ConvNetworks ConvProperties ConvResults ConvTools ConvVoxels
      CoreMatrix CoreSort CoreWorkspace
      GaussSeidelPlans GaussSeidelProperties GaussSeidelResults
      IluPlans IluProperties IluResults
      ReliabilityCases ReliabilityChanges ReliabilityMemory ReliabilityStructure ReliabilityThreads
      SetupPlans SetupResults
      SpgemmHuge SpgemmKernels SpgemmMasked SpgemmPlans SpgemmProperties SpgemmResults
      SpmspvEnqueued SpmspvPlans SpmspvProperties SpmspvResults
      SpmvBlockCsr SpmvBlocks SpmvCodes SpmvModel SpmvPlans SpmvPrecision SpmvProperties SpmvResults
      SpmvSteps SpmvTools
      SptrsvLevels SptrsvPlans SptrsvProgress SptrsvProperties SptrsvResults)
    # GoogleTest puts a type's name after the suite's, and a parameter's after the case's.
    quintet_add_suite(${suite}.${name} ${suite} "${suite}/${name}.*:${suite}.*/${name}_*" ${space})
  endforeach()
endforeach()

macro(quintet_add_suites_on spaces)
  foreach(suite ${ARGN})
    quintet_add_suite(${suite} ${suite} "${suite}.*" ${spaces})
  endforeach()
endmacro()
quintet_add_suites_on(""
  BfsReference ConvReference CoreAliasing CoreLaunch GaussSeidelReference IluReference
  IoClouds IoData IoGenerators IoLimits IoPacked
  IoReader IoWriter Model ModelFiles SpgemmChoices SpgemmReference SpmspvChoices SpmspvReference SpmvChoices
  SpmvReference SptrsvChoices SptrsvReference)
# Each of these reads its files once, for all the spaces.
quintet_add_suites_on("${quintet_spaces}" BfsData ConvData SpgemmData SpmspvData SpmvData SptrsvData)
if(TARGET quintet_cuda)
  quintet_add_suites_on(Kokkos::Cuda GaussSeidelCuda IluCuda)
  quintet_add_suites_on(Kokkos::Cuda ConvCuda ReliabilityCuda SpgemmCuda SpmspvCuda SpmvCuda SptrsvCuda)
  if(QUINTET_ENABLE_FLOAT AND QUINTET_ENABLE_OFFSET_INT64)
    quintet_add_suites_on(Kokkos::Cuda SpmvHuge)
  endif()
endif()
if(Kokkos::OpenMP IN_LIST quintet_spaces)
  quintet_add_suites_on(Kokkos::OpenMP CoreFirstTouch ReliabilityOpenMP)
endif()
if(TARGET quintet::kokkos_kernels)
  quintet_add_suites_on(${quintet_default_space} IluKokkosKernels SpgemmKokkosKernels SpmvKokkosKernels)
endif()
if(TARGET quintet_cli)
  quintet_add_suites_on(${quintet_default_space} Program)
endif()

add_test(NAME every_suite_is_listed COMMAND quintet_tests "--gtest_filter=-${listed}")
set_tests_properties(every_suite_is_listed PROPERTIES PASS_REGULAR_EXPRESSION "Running 0 tests")
quintet_schedule_test(every_suite_is_listed LABELS core)

if(Kokkos::OpenMP IN_LIST quintet_spaces)
  # A thread that waits must let the one that it waits for run. The cores are counted where it runs.
  add_test(NAME more_threads_than_cores COMMAND sh -c
    "export OMP_NUM_THREADS=$((4 * $(getconf _NPROCESSORS_ONLN) + 8)) OMP_PROC_BIND=false
     KOKKOS_NUM_THREADS=$OMP_NUM_THREADS exec \"$0\" '--gtest_filter=SptrsvProgress/OpenMP.*'"
    $<TARGET_FILE:quintet_tests>)
  quintet_schedule_test(more_threads_than_cores LABELS sptrsv SPACES Kokkos::OpenMP)
endif()
