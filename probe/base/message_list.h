#pragma once

#include "probe/base/text.h"

namespace cuda_arch {

/// Stores the first ten messages of one kind, and counts the remaining ones.
class MessageList {
 public:
  void add_message(StrCatArgs message) {
    if (++count_ <= kMaxShownCount) str_append(text_, {str_cat(message), "\n"});
  }
  bool empty() const { return count_ == 0; }
  bool is_full() const { return count_ >= kMaxShownCount; }
  /// Returns the stored messages, each followed by a newline, then the number of omitted messages.
  std::string format_messages() const {
    return count_ > kMaxShownCount ? str_cat({text_, "... and ", count_ - kMaxShownCount, " more.\n"}) : text_;
  }

 private:
  static constexpr int kMaxShownCount = 10;
  std::string text_;
  int count_ = 0;
};

}  // namespace cuda_arch
