#include "core/jobs.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "core/phases.hpp"

namespace voxgray {
namespace {

using testing::ThrowsMessage;

TEST(Jobs, AllFinishAndTheFirstFailureIsThrown) {
  std::atomic<int> calls = 0;
  const Job loop = [&] { for_each_in_parallel(100, [&](std::size_t) { ++calls; }); };
  const Job first = [&] {
    loop();
    throw InputError("first");
  };
  const Job second = [] { throw RunFault("second"); };
  EXPECT_THAT([&] { side_by_side({first, second, loop}); }, ThrowsMessage<InputError>("first"));
  EXPECT_EQ(calls, 200);
}

TEST(Jobs, PiecesAreTakenInOrder) {
  const auto make = [](std::size_t i, std::string& bytes) { bytes = std::to_string(i); };
  for (const std::size_t count : {0, 1, 15, 16, 17, 32, 100}) {
    std::size_t taken = 0;
    make_and_take_in_order(count, make,
                           [&](std::string_view bytes) { EXPECT_EQ(bytes, std::to_string(taken++)); });
    EXPECT_EQ(taken, count);
  }
}

TEST(Jobs, NoPieceIsTakenAfterAFailure) {
  std::size_t taken = 0;
  const auto fail_at_20 = [&](std::string_view) {
    if (++taken == 20) throw RunFault("full");
  };
  EXPECT_THAT([&] { make_and_take_in_order(100, [](std::size_t, std::string&) {}, fail_at_20); },
              ThrowsMessage<RunFault>("full"));
  EXPECT_EQ(taken, 20U);
}

TEST(Jobs, BackgroundWorkKeepsToALimit) {
  if (core_count() == 1) GTEST_SKIP() << "no limit holds back the only core";
  const auto own_thread = [] { return std::this_thread::get_id(); };
  EXPECT_NE(in_background(own_thread).get(), own_thread());
  const ThreadLimit one(1);
  EXPECT_EQ(in_background(own_thread).get(), own_thread());
}

TEST(LargeArrays, ClaimingPagesChangesNoByte) {
  std::vector<std::uint32_t> values(1'500'001);
  std::iota(values.begin(), values.end(), 1);
  const std::vector<std::uint32_t> before = values;
  claim_pages(&values[3], (values.size() - 4) * sizeof(std::uint32_t));
  EXPECT_TRUE(values == before);
}

TEST(LargeArrays, PartsHoldEachValueOnce) {
  std::vector<std::uint16_t> values = large_vector<std::uint16_t>(2'500'001);
  values.front() = 1;
  values.back() = 2;
  EXPECT_THAT(histogram(values, 4), testing::ElementsAre(values.size() - 2, 1, 1, 0));
  EXPECT_EQ(largest<std::uint16_t>(values), 2);
}

TEST(Phases, TheBoardShowsTheInnermostOfItsOwnThread) {
  const PhaseBoard board;
  EXPECT_FALSE(board.current());
  const Phase outer("outer");
  {
    Phase inner("inner", 8);
    for_each_in_parallel(2, [&](std::size_t) { inner.step(); });
    std::jthread([&] {
      const Phase other("of another command");
      EXPECT_EQ(board.current().value().name, "inner");
    }).join();
    EXPECT_EQ(board.current().value().share_done, 0.25);
  }
  EXPECT_EQ(board.current().value().name, "outer");
  EXPECT_FALSE(board.current().value().share_done);
}

}  // namespace
}  // namespace voxgray
