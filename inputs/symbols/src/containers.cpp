// Deep inlining and exceptions from the standard library.
#include <map>
#include <memory>
#include <string>
#include <vector>

int main(int argc, char **argv) {
  std::map<std::string, std::vector<std::shared_ptr<int>>> groups;
  for (int i = 0; i < argc; ++i)
    groups[std::string(argv[i]) + "!"].push_back(std::make_shared<int>(i));
  return groups.size() > 3;
}
