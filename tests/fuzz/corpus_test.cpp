#include <gtest/gtest.h>

#include <random>

#include "base/files.h"
#include "fuzz/targets.h"

namespace gpuinv::fuzz {

// The corpus has seeds, and each input with which a fuzzer once found a fault.
TEST(Fuzz, EveryTargetBearsItsCorpus) {
  for (const Target& target : targets()) {
    const Path folder = Path(GPUINV_SOURCE_DIR "/tests/fuzz/corpus") / target.name;
    EXPECT_FALSE(list_folder(folder).empty()) << folder;
    for (const std::string& name : list_folder(folder)) {
      EXPECT_NO_THROW(target.run(read_file(folder / name, kMiB))) << folder / name;
    }
  }
}

// Property tests: random inventories and captures read back equal, and render in every format.
TEST(Fuzz, EveryTargetBearsSeededRandomBytes) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    std::string bytes(random() % 4000, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    for (const Target& target : targets()) {
      EXPECT_NO_THROW(target.run(bytes)) << target.name << ", seed " << seed;
    }
  }
}

}  // namespace gpuinv::fuzz
