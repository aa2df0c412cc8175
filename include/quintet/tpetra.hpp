// Quintet's kernels as Tpetra operators, for solvers over MPI. Link quintet::tpetra.
#pragma once

#include <quintet/tpetra/block_jacobi_ilu.hpp>
#include <quintet/tpetra/operator.hpp>
#include <quintet/tpetra/rank_error.hpp>
