// Keeps an output from replacing a file that the same command reads.
#pragma once

#include <initializer_list>
#include <string>

namespace quintet::cli {

/// Whether two names lead to one file, which need not exist. No file is named - or nothing.
bool is_same_file(const std::string& one, const std::string& other);

/// Why `output` must not be written, or nothing. An input of - stands for the file that standard
/// input comes from, and $QUINTET_PROFILE is always one.
std::string refuse_replacing(const std::string& output, std::initializer_list<std::string> inputs);

}  // namespace quintet::cli
