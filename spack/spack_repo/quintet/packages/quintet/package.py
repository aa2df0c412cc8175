from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import *

SCALARS = ("float", "double", "complex_float", "complex_double")


class Quintet(CMakePackage, CudaPackage, ROCmPackage):
    """Sparse kernels on Kokkos: SpMV, triangular solve, SpGEMM, SpMSpV with breadth-first
    search, and 3D sparse convolution, with hand-tuned CUDA."""

    # The clone that holds this file. Setting the `git` package attribute names another.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")  # type: ignore[call-arg]  # Spack's, not Python's

    test_requires_compiler = True

    version("main", branch="main")

    variant("openmp", default=False, description="Require Kokkos's OpenMP execution space")
    variant("shared", default=True, description="Build a shared library")
    variant("cli", default=True, description="Build the quintet program")
    variant("tests", default=False, description="Build the tests and examples")
    variant("benchmarks", default=False, description="Build and install quintet_perf")
    variant(
        "kokkos_kernels",
        default=False,
        description="Use Kokkos Kernels in the tests, examples and benchmarks",
    )
    variant("c", default=True, description="Build the C interface, quintet::c")
    variant("fortran", default=False, description="Build the Fortran module, quintet::fortran")
    variant("petsc", default=False, description="Build the PETSc plug-in, libquintet_petsc.so")
    variant("python", default=False, description="Build the Python package")
    variant("tpetra", default=False, description="Provide quintet::tpetra")
    variant(
        "scalars",
        default="float,double,complex_double",
        values=SCALARS,
        multi=True,
        description="The scalar types to compile for",
    )
    variant("offset_int64", default=True, description="Compile for 64-bit row offsets too")
    variant("ordinal_int64", default=False, description="Compile for 64-bit columns too")

    for part in ("cli", "tests", "benchmarks"):
        requires("scalars=double", when=f"+{part}", msg=f"+{part} needs double among the scalars")
    for part in ("fortran", "petsc"):
        requires("+c", when=f"+{part}", msg=f"+{part} is built on the C interface")
    requires("+offset_int64", when="+tpetra", msg="Tpetra's row offsets are 64-bit")
    conflicts("+cuda", when="+rocm", msg="Kokkos takes one kind of GPU")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, as in cuda_arch=90")
    conflicts("amdgpu_target=none", when="+rocm", msg="name the GPU, as in amdgpu_target=gfx90a")
    for arch in CudaPackage.cuda_arch_values:
        if not arch.isdigit() or int(arch) < 70:
            conflicts(f"cuda_arch={arch}", when="+cuda", msg="take 70 or later, with no suffix")
    conflicts("%gcc@:10", msg="Quintet needs C++20")

    depends_on("cxx", type="build")
    depends_on("c", type="build", when="+c")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type=("build", "test"))
    depends_on("libarchive@3.3.3: compression=bz2lib,lzma,zlib,zstd")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("cli11@2.1:", type="build", when="+cli")
    depends_on("googletest", type="build", when="+tests")
    depends_on("benchmark", when="+benchmarks")
    depends_on("kokkos-kernels@4:", when="+kokkos_kernels")
    depends_on("trilinos@14.4: +tpetra +kokkos +belos +mpi", when="+tpetra")
    depends_on("trilinos +openmp", when="+tpetra +openmp")
    depends_on("kokkos +serial", when="+tpetra")  # Spack's Tpetra is always compiled for it
    depends_on("mpi", when="+tpetra")

    with when("+python"):
        extends("python")
        depends_on("python@3.10:", type=("build", "link", "run"))
        depends_on("py-nanobind@2.13:", type="build")
        depends_on("py-numpy@1.23:", type="run")
        depends_on("kokkos +pic", when="~shared")

    with when("+petsc"):
        depends_on("petsc@3.18: +mpi +shared")
        depends_on("petsc +cuda", when="+cuda")
        depends_on("mpi")
        depends_on("pkgconfig", type=("build", "test"))
        requires("+offset_int64 +ordinal_int64", when="^petsc +int64")
        for precision, real in (("+double", "double"), ("~double", "float")):
            requires(f"scalars={real}", when=f"^petsc {precision} ~complex")
            requires(f"scalars=complex_{real}", when=f"^petsc {precision} +complex")

    depends_on("kokkos@4: ~cmake_lang")
    depends_on("kokkos +pic", when="+c ~shared")
    depends_on("kokkos +shared", when="+shared")
    depends_on("kokkos +openmp", when="+openmp")
    # Quintet is compiled for every space that Kokkos has, so a GPU must be asked for here too.
    depends_on("kokkos ~cuda", when="~cuda")
    depends_on("kokkos ~rocm", when="~rocm")
    depends_on("kokkos ~sycl ~hpx")

    with when("+cuda"):
        depends_on("cuda@12.2:")
        depends_on("cuda@12.4:", when="+benchmarks")
        depends_on("kokkos +cuda +wrapper")
        requires("^kokkos +cuda_lambda", when="^kokkos@:4")
    for gpu in (
        *(f"+cuda cuda_arch={arch}" for arch in CudaPackage.cuda_arch_values),
        *(f"+rocm amdgpu_target={target}" for target in ROCmPackage.amdgpu_targets),
    ):
        depends_on(f"kokkos {gpu}", when=gpu)
        depends_on(f"trilinos {gpu}", when=f"+tpetra {gpu}")

    def kokkos_args(self) -> list[str]:
        """What anything that includes Kokkos is configured with: the library, and its test."""
        args = [self.define("Kokkos_ROOT", self.spec["kokkos"].prefix)]
        if self.spec.satisfies("+cuda"):
            # Kokkos installs its own copy, which an external Kokkos has too.
            compiler = self.spec["kokkos"].prefix.bin.nvcc_wrapper
            args.append(self.define("CMAKE_CXX_COMPILER", compiler))
        elif self.spec.satisfies("+rocm"):
            args.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        return args

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+cuda"):
            env.set("NVCC_WRAPPER_DEFAULT_COMPILER", self.compiler.cxx)

    def cmake_args(self) -> list[str]:
        args = [
            *self.kokkos_args(),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("QUINTET_BUILD_CLI", "cli"),
            self.define_from_variant("QUINTET_BUILD_C", "c"),
            self.define_from_variant("QUINTET_BUILD_FORTRAN", "fortran"),
            self.define_from_variant("QUINTET_USE_PETSC", "petsc"),
            self.define_from_variant("QUINTET_BUILD_PYTHON", "python"),
            self.define_from_variant("QUINTET_BUILD_TESTS", "tests"),
            self.define_from_variant("QUINTET_BUILD_EXAMPLES", "tests"),
            self.define_from_variant("QUINTET_BUILD_PERF", "benchmarks"),
            self.define_from_variant("QUINTET_BUILD_TPETRA", "tpetra"),
            self.define_from_variant("QUINTET_USE_KOKKOS_KERNELS", "kokkos_kernels"),
            self.define_from_variant("QUINTET_ENABLE_OFFSET_INT64", "offset_int64"),
            self.define_from_variant("QUINTET_ENABLE_ORDINAL_INT64", "ordinal_int64"),
        ]
        for scalar in SCALARS:
            is_wanted = self.spec.satisfies(f"scalars={scalar}")
            args.append(self.define(f"QUINTET_ENABLE_{scalar.upper()}", is_wanted))
        return args

    @run_after("install")
    def keep_examples(self) -> None:
        cache_extra_test_sources(self, ["examples"])

    def test_examples(self) -> None:
        """build the examples against the install, and run them"""
        if not self.spec.satisfies("scalars=double"):
            raise SkipTest("The examples need double among the scalars")
        cmake = Executable(self.spec["cmake"].prefix.bin.cmake)
        ctest = Executable(self.spec["cmake"].prefix.bin.ctest)
        cmake.add_default_env("NVCC_WRAPPER_DEFAULT_COMPILER", self.compiler.cxx)
        examples = join_path(self.test_suite.current_test_cache_dir, "examples")
        cmake(
            *("-S", examples, "-B", "build"),
            *self.kokkos_args(),
            self.define("quintet_ROOT", self.prefix),
            self.define("CMAKE_PREFIX_PATH", get_cmake_prefix_path(self)),
        )
        cmake("--build", "build")
        ctest("--test-dir", "build", "--no-tests=error", "--output-on-failure")
