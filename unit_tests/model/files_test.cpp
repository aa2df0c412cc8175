// Profile and tuning files.
#include <gtest/gtest.h>

#include <cmath>
#include <quintet/error.hpp>
#include <quintet/tuning.hpp>

#include "model/predict.hpp"
#include "model/profile.hpp"
#include "model/tuning_table.hpp"
#include "support/errors.hpp"
#include "support/scoped_variable.hpp"
#include "support/scratch_folder.hpp"

namespace quintet::detail::model {
namespace {

using test::throws;

// As version 1 wrote them. Every later release must open these.
constexpr const char* profile_v1 = R"({"format": "quintet profile", "version": 1, "entries": [
 {"device": "card", "processors": 4, "lanes": 32, "bytes_per_second": 1e12,
  "cached_bytes_per_second": 2e12, "cache_bytes": 3e6, "gather_cache_bytes": 4e6,
  "near_cache_bytes": 5e4, "gather_seconds": 6e-12, "miss_seconds": 7e-11,
  "allocation_seconds": 8e-6, "kernels": {"spmv/tuned/ell": {"launch_seconds": 1,
   "start_seconds": 2, "block_seconds": 3, "thread_seconds": 4, "step_seconds": 5,
   "line_seconds": 6, "branch_seconds": 7, "chain_seconds": 8, "byte_factor": 9,
   "gather_factor": 10, "block_factor": 11, "sharing_factor": 12}}}]}
)";
constexpr const char* tuning_v1 = R"({"format": "quintet tuning", "version": 1, "entries": [
 {"operation": "spmv", "device": "card", "problem": "A", "seconds": 0.5,
  "choice": [{"algorithm": "csr_vector", "parameters": {"lanes_per_row": 4}}]}]}
)";

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = text.find(old); at != std::string::npos;
       at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

class ModelFiles : public ::testing::Test {
 public:
  std::vector<DeviceProfile> profiles_in(const std::string& text) const {
    folder.write("file.json", text);
    return load_profiles(path);
  }

  Tuning tuning_in(const std::string& text) const {
    folder.write("file.json", text);
    return load_tuning(path);
  }

  test::ScratchFolder folder;
  std::filesystem::path path = folder.path("file.json");
};

TEST_F(ModelFiles, VersionOneOpensWhole) {
  const DeviceProfile expected = {"card",
                                  path.string(),
                                  4,
                                  32,
                                  1e12,
                                  2e12,
                                  3e6,
                                  4e6,
                                  5e4,
                                  6e-12,
                                  7e-11,
                                  8e-6,
                                  {{"spmv/tuned/ell", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}}};
  EXPECT_EQ(profiles_in(profile_v1), std::vector{expected});
  EXPECT_EQ(profiles_in("\xEF\xBB\xBF\r\n" + replaced(profile_v1, "\n", "\r\n\r\n")),
            std::vector{expected});
  EXPECT_EQ(tuning_in(tuning_v1).table().find({"spmv", "card", "A"}),
            (TuningEntry{{{"csr_vector", {{"lanes_per_row", 4}}}}, 0.5}));
}

TEST_F(ModelFiles, SavingKeepsEveryBitAndTheOtherDevices) {
  const DeviceProfile card = profiles_in(profile_v1).front();
  DeviceProfile mine = derive_profile({"a \"quoted\"\n</name>", true, 7});
  save(path, mine);
  mine.miss_seconds /= 3;
  save(path, mine);
  mine.source = path.string();
  EXPECT_EQ(load_profiles(path), (std::vector{card, mine}));
  EXPECT_EQ(folder.file_count(), 1);
}

TEST_F(ModelFiles, SavingATuningKeepsTheOtherProblems) {
  auto expected = tuning_in(tuning_v1).table().entries();
  const Tuning tuning;
  for (const double seconds : {0.1, 0.2}) {
    tuning.table().set({"spmv", "card", "B"}, {{{"coo"}}, seconds});
    save(path, tuning);
  }
  expected.merge(tuning.table().entries());
  EXPECT_EQ(expected.size(), 2U);
  EXPECT_EQ(load_tuning(path).table().entries(), expected);
}

TEST_F(ModelFiles, SavingNeverReplacesWhatItCannotRead) {
  const DeviceProfile card = profiles_in(profile_v1).front();
  for (const std::string& text :
       {std::string("precious"), replaced(profile_v1, "n\": 1", "n\": 2")}) {
    folder.write("file.json", text);
    EXPECT_THROW(save(path, card), Error);
    EXPECT_THROW(save(path, Tuning()), Error);
    EXPECT_EQ(folder.read("file.json"), text);
  }
  folder.write("file.json", profile_v1);
  EXPECT_THROW(save(path, DeviceProfile{}), ArgumentError);
  EXPECT_EQ(folder.read("file.json"), profile_v1);
}

TEST_F(ModelFiles, DamageIsNamed) {
  const auto refuses = [&](const char* pattern, const char* with, const char* phrase) {
    return throws<Error>([&] { profiles_in(replaced(profile_v1, pattern, with)); },
                         {"file.json", phrase});
  };
  EXPECT_TRUE(refuses("\"version\": 1", "\"version\": 2", "has version 2"));
  EXPECT_TRUE(
      refuses("\"version\": 1", "\"version\": \"1\"", "'version' should be of type number"));
  EXPECT_TRUE(refuses("quintet profile", "quintet tuning", "is no profile file"));
  EXPECT_TRUE(refuses("miss_seconds", "Miss_Seconds", "'miss_seconds' is missing"));
  EXPECT_TRUE(refuses("1e12", "-1", "bytes_per_second = -1"));
  EXPECT_TRUE(refuses("1e12", "1e999", "overflow"));
  EXPECT_TRUE(refuses("\"lanes\": 32", "\"lanes\": 1.5", "integer"));
  EXPECT_TRUE(refuses(": 9", ": -9", "'spmv/tuned/ell'"));
  EXPECT_TRUE(refuses("3e6", "3,6", ":3: "));
  EXPECT_TRUE(throws<ParseError>([&] { profiles_in("\xFF\xFE{"); }, {"UTF-16"}));
  EXPECT_TRUE(throws<FileError>([&] { profiles_in(std::string(17 << 20, ' ')); }, {"limit"}));
  EXPECT_TRUE(
      throws<FileError>([&] { load_profiles(folder.path("none")); }, {"cannot read", "none"}));
  EXPECT_TRUE(throws<FileError>([&] { load_profiles(folder.path()); }, {"cannot read"}));
  EXPECT_TRUE(throws<FileError>([&] { tuning_in(replaced(tuning_v1, ": 4", ": true")); },
                                {"lanes_per_row"}));
}

TEST_F(ModelFiles, DamageIsPlaced) {
  const auto refuses = [&](const std::string& text, const char* phrase) {
    return throws<Error>([&] { profiles_in(text); }, {phrase});
  };
  EXPECT_TRUE(refuses(replaced(profile_v1, "3e6", "3e999"), "file.json:3: "));
  EXPECT_TRUE(refuses(replaced(replaced(profile_v1, "3e6", "NaN"), "\n", "\r"), "file.json:3: "));
  EXPECT_TRUE(refuses(replaced(profile_v1, ": 9", ": null"),
                      "in entry 1, in the kernel 'spmv/tuned/ell', 'byte_factor' should be"));
  EXPECT_TRUE(refuses(replaced(profile_v1, "[\n", "[7,"), "in entry 1, there should be an object"));
  EXPECT_TRUE(refuses(replaced(replaced(profile_v1, "card", R"(a\ncard)"), "1e12", "0"),
                      R"(the profile of 'a\x0acard' has)"));
}

TEST_F(ModelFiles, NothingIsPassedOverInSilence) {
  const auto refuses = [&](const std::string& text, const char* phrase) {
    return throws<Error>([&] { profiles_in(text); }, {phrase});
  };
  EXPECT_TRUE(refuses(replaced(profile_v1, "3e6", R"(3e6, "lanes": 1)"),
                      ":3: the profile file is damaged: it has 'lanes' twice"));
  EXPECT_TRUE(refuses(replaced(profile_v1, ": 9", R"(: 9, "Handoff_Seconds": 1)"),
                      "there is no figure 'Handoff_Seconds'"));
  EXPECT_TRUE(refuses(profile_v1 + std::string(1, '\0') + profile_v1, R"(no JSON at '\x00{)"));
}

TEST_F(ModelFiles, ATuningHoldsWholeParametersAndRealTimes) {
  EXPECT_EQ(tuning_in(replaced(tuning_v1, ": 4", ": 4.0")).table().entries(),
            tuning_in(tuning_v1).table().entries());
  for (const char* value : {": 4.5", ": 18446744073709551615", ": 1e300", R"(: "4")"}) {
    EXPECT_TRUE(throws<FileError>([&] { tuning_in(replaced(tuning_v1, ": 4", value)); },
                                  {"'lanes_per_row' should be an integer"}));
  }
  EXPECT_TRUE(
      throws<FileError>([&] { tuning_in(replaced(tuning_v1, "0.5", "-1")); }, {"negative"}));
}

TEST_F(ModelFiles, TheSlowestUsableProfilePredictsAFiniteTime) {
  DeviceProfile slowest = {"card", "", 1 << 16, 32, 1, 1, 1, 1, 1, 1e4, 1e4, 1e4};
  KernelCosts& costs = slowest.kernels["kernel"];
  for (const auto& field : kernel_fields) costs.*field.member = 1e4;
  costs.block_factor = costs.sharing_factor = 1e-4;
  save(path, slowest);
  const std::array<Work, 1> call = {{{.kernel = "kernel",
                                      .bytes = 1e18,
                                      .reread_bytes = 1e18,
                                      .threads = 1,
                                      .steps = 1e18,
                                      .block_threads = 32}}};
  EXPECT_TRUE(std::isfinite(predict(load_profiles(path).front(), call)));

  const auto refuses = [&](const char* pattern, const char* with, const char* phrase) {
    return throws<FileError>([&] { profiles_in(replaced(profile_v1, pattern, with)); }, {phrase});
  };
  EXPECT_TRUE(refuses(": 11", ": 1e16", "from 0.0001 to 10000"));
  EXPECT_TRUE(refuses("8e-6", "1e16", "from 0 to 10000"));
  EXPECT_TRUE(refuses(": 32", ": 2147483647", "from 1 to 65536"));
}

TEST_F(ModelFiles, SavingRefusesANameThatWouldNotReadBack) {
  EXPECT_TRUE(throws<ArgumentError>([&] { save(path, derive_profile({"caf\xE9"})); }, {"UTF-8"}));
  EXPECT_EQ(folder.file_count(), 0);
}

TEST_F(ModelFiles, AnyCutOrChangedByteGivesOneOfOurErrors) {
  for (const std::string whole : {profile_v1, tuning_v1}) {
    const auto load = [&](const std::string& text) {
      return whole == profile_v1 ? profiles_in(text).size() : tuning_in(text).size();
    };
    for (std::size_t at = 0; at + 1 < whole.size(); ++at) {
      EXPECT_THROW(load(whole.substr(0, at)), ParseError) << at;
      std::string changed = whole;
      changed[at] = "0[\"-\xFF"[at % 5];
      try {
        EXPECT_EQ(load(changed), 1U) << at;
      } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find("file.json"), std::string::npos) << error.what();
      }
    }
  }
}

TEST_F(ModelFiles, TheEnvironmentNamesAFileWhoseProfilesGoByDevice) {
  folder.write("file.json", profile_v1);
  const DeviceProperties card = {"card", true, 4};
  const DeviceProperties host = {"host"};
  const test::ScopedVariable variable("QUINTET_PROFILE", path.string());
  EXPECT_EQ(find_profile(card).name(), "card (" + path.string() + ")");
  EXPECT_EQ(find_profile(card).kernels.at("spmv/tuned/ell").step_seconds, 5);
  EXPECT_TRUE(find_profile(card).kernels.contains("spmv/tuned/merge_path"));
  EXPECT_EQ(find_profile(host).source, "derived; " + path.string() + " has none for this device");
  EXPECT_EQ(profile_in(path, card), find_profile(card));
  EXPECT_TRUE(throws<FileError>([&] { profile_in(path, host); }, {"'host'", "'card'"}));
}

}  // namespace
}  // namespace quintet::detail::model
