// Something for the compiler to do.
#include <map>
#include <regex>
#include <string>

int count(const std::string &text) {
  std::map<std::string, std::vector<int>> seen;
  seen[text].push_back(1);
  return std::regex_search(text, std::regex("a+b")) + seen.size();
}
