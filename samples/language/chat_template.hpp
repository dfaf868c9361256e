// Writing a conversation as the text that a model was taught to read.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace samples {

struct Message {
  std::string role, content;
};

/// A model's `chat_template`, in the part of Jinja that most are written in: `for`, `if` and `set` over
/// strings, numbers and lists. Anything else is refused by name, once a conversation needs it.
class ChatTemplate {
 public:
  /// `variables` are the special tokens, such as `bos_token`. Messages call the template `name`.
  ChatTemplate(std::string source, std::string name, std::map<std::string, std::string> variables);

  /// If it `asks`, the text ends where the assistant's answer begins.
  std::string render(const std::vector<Message>& messages, bool asks) const;

  /// Some text, and the tag that follows it. The first word of a tag is "{{" or its statement, and the word
  /// of a string begins with a quote.
  struct Part {
    std::string text;
    std::vector<std::string> words;
  };

 private:
  std::string name_;
  std::map<std::string, std::string> variables_;
  std::vector<Part> parts_;
};

}  // namespace samples
