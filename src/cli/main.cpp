#include <Kokkos_Core.hpp>
#include <array>
#include <exception>
#include <string>

#include "arguments.hpp"
#include "output.hpp"
#include "runtime/output_file.hpp"

namespace quintet::cli {
namespace {

int execute(const Exit& answered) { return answered.status; }

template <class Arguments>
int execute(const Arguments& arguments) {
  // Kokkos' advice would share standard error with our one-line errors. Its environment variables,
  // such as KOKKOS_NUM_THREADS, still apply.
  std::string name = "quintet";
  std::string quiet = "--kokkos-disable-warnings";
  std::array<char*, 3> words = {name.data(), quiet.data(), nullptr};
  int count = 2;
  const Kokkos::ScopeGuard kokkos(count, words.data());
  detail::remove_drafts_on_signals();
  run(arguments);
  return 0;
}

}  // namespace
}  // namespace quintet::cli

int main(int argc, char** argv) {
  namespace cli = quintet::cli;
  try {
    return std::visit([](const auto& command) { return cli::execute(command); },
                      cli::parse_command_line(argc, argv));
  } catch (const std::exception& error) {
    cli::print_error(cli::naming_flags(error.what()));
    return cli::failure_status;
  }
}
