#pragma once

#include <quintet/tpetra.hpp>

namespace samples::mpi_md {

extern Teuchos::RCP<Tpetra::CrsMatrix<>> A;
extern Tpetra::MultiVector<> x, y, z;

}  // namespace samples::mpi_md
