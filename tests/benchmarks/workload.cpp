// An allocation-heavy threaded program: each thread fills and trims a map of small documents.
// Usage: workload ROUNDS [KEPT], where a round is about eight allocations in each of two threads,
// and each keeps so many documents.
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

struct Document {
  std::string title;
  std::vector<std::string> words;
};

__attribute__((noinline)) static std::unique_ptr<Document> parse(unsigned seed, unsigned depth) {
  if (depth) return parse(seed, depth - 1);
  auto document = std::make_unique<Document>();
  document->title.append(20 + seed % 40, 't');
  document->words.reserve(4);
  for (unsigned word = 0; word < 4; word++) document->words.emplace_back(16 + (seed >> word) % 64, 'w');
  return document;
}

static void work(long rounds, size_t kept, unsigned seed) {
  std::map<unsigned, std::unique_ptr<Document>> documents;
  for (long round = 0; round < rounds; round++) {
    seed = seed * 1664525 + 1013904223;
    documents[seed >> 4] = parse(seed >> 8, seed >> 28);
    if (documents.size() > kept) documents.erase(documents.begin());
  }
}

int main(int count, char **words) {
  size_t kept = count > 2 ? atol(words[2]) : 2000;
  std::thread other(work, atol(words[1]), kept, 1);
  work(atol(words[1]), kept, 2);
  other.join();
}
