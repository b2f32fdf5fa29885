// Writes and reads 100,000 keys of a leveldb database, with its default buffers.
#include <random>
#include <string>

#include "leveldb/db.h"

int main() {
  leveldb::Options options;
  options.create_if_missing = true;
  leveldb::DestroyDB("db", options);
  leveldb::DB *db;
  if (!leveldb::DB::Open(options, "db", &db).ok()) return 1;
  std::mt19937 random(1);
  std::string value(200, 'v');
  for (int n = 0; n < 100000; ++n) db->Put({}, std::to_string(random() % 100000), value);
  for (int n = 0; n < 20000; ++n) db->Get({}, std::to_string(random() % 100000), &value);
  delete db;
}
