// The whole public API, except the Tpetra operators of <quintet/tpetra.hpp>.
#pragma once

#include <quintet/add.hpp>
#include <quintet/assembly.hpp>
#include <quintet/batch_norm.hpp>
#include <quintet/bfs.hpp>
#include <quintet/block_matrix.hpp>
#include <quintet/cloud_io.hpp>
#include <quintet/conv.hpp>
#include <quintet/entrywise.hpp>
#include <quintet/error.hpp>
#include <quintet/galerkin.hpp>
#include <quintet/gauss_seidel.hpp>
#include <quintet/ilu.hpp>
#include <quintet/io.hpp>
#include <quintet/matrix.hpp>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/pool.hpp>
#include <quintet/report.hpp>
#include <quintet/spgemm.hpp>
#include <quintet/spmspv.hpp>
#include <quintet/spmv.hpp>
#include <quintet/sptrsv.hpp>
#include <quintet/transpose.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
