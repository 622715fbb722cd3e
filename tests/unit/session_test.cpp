#include "cli/build/session_json.h"
#include "tests/unit/support.h"

namespace cuda_arch {
namespace {

template <class Value>
Value copy_through_msgpack(const Value& value) {
  return nlohmann::json::from_msgpack(nlohmann::json::to_msgpack(value)).template get<Value>();
}

TEST(Session, BuildOutputRoundTrips) {
  BuildOutput output;
  output.path = "not-utf8-\xff.so";
  output.images = {{{9, 0}, 'a'}, {{9, 0}, 0, ImageKind::Lto}};
  output.standalone = true;
  output.kernels = {"kernel"};
  output.results = {{.required_driver = CudaVersion{12, 10}, .exemption = Exemption::Variant}};
  const BuildOutput copy = copy_through_msgpack(output);
  EXPECT_EQ(copy.path, output.path);
  EXPECT_EQ(copy.images, output.images);
  EXPECT_TRUE(copy.standalone);
  EXPECT_EQ(copy.nvidia, nullptr);
  EXPECT_EQ(copy.kernels, output.kernels);
  EXPECT_EQ(copy.results.at(0).required_driver, output.results[0].required_driver);
  EXPECT_EQ(copy.results.at(0).exemption, Exemption::Variant);
}

// A new member breaks these bindings, as a reminder to add it to cli/build/session_json.h.
[[maybe_unused]] void bind_mapped_members() {
  [[maybe_unused]] const auto [images, host, standalone, program, has_primary_set, nvidia, kernels, results] =
      CheckedFile();
  [[maybe_unused]] const auto [verdict, error, required_driver, fatbins, missing, exemption, with_new_driver, reason] =
      CompatibilityResult();
}

TEST(Session, NvidiaFileRoundTrips) {
  for (const char* name : {"libcublasLt.so.12", "libcudnn_ops.so.9", "libcusparseLt.so.0"}) {
    const NvidiaFile* file = find_nvidia_file(name);
    ASSERT_NE(file, nullptr) << name;
    EXPECT_EQ(copy_through_msgpack(file), file) << name;
  }
}

TEST(Session, WriteErrorNamesPathAndReason) {
  EXPECT_EQ(
      capture_error([] { write_session_file("/dev/null/plan", "text"); }),
      "exit 2: Cannot write /dev/null/plan: Not a directory. Free disk space or set TMPDIR to another directory.");
}

}  // namespace
}  // namespace cuda_arch
