#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

namespace quintet::test {

/// Succeeds if `action` throws an `Expected` whose message has each of `phrases`.
template <class Expected, class Action>
::testing::AssertionResult throws(const Action& action,
                                  std::initializer_list<std::string> phrases) {
  try {
    action();
  } catch (const Expected& error) {
    const std::string message = error.what();
    for (const std::string& phrase : phrases) {
      if (message.find(phrase) == std::string::npos) {
        return ::testing::AssertionFailure() << "'" << phrase << "' is not in: " << message;
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace quintet::test
