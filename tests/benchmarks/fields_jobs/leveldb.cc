// Writes, reads, scans and compacts a database, and does it again after recovering it.
#include <string>

#include "leveldb/db.h"
#include "leveldb/filter_policy.h"
#include "leveldb/write_batch.h"

static std::string key(int number) {
  return "key-of-some-length-" + std::to_string(number * 7919 % 10007);
}

int main() {
  leveldb::Options options;
  options.create_if_missing = true;
  options.write_buffer_size = 128 << 10;
  options.filter_policy = leveldb::NewBloomFilterPolicy(10);
  leveldb::DestroyDB("db", options);
  for (int round = 0; round < 2; ++round) {
    leveldb::DB *db;
    if (!leveldb::DB::Open(options, "db", &db).ok()) return 1;
    for (int n = 0; n < 8000; ++n) db->Put({}, key(n), std::string(100, 'v'));
    leveldb::WriteBatch batch;
    for (int n = 0; n < 500; ++n) batch.Delete(key(n));
    db->Write({}, &batch);
    const leveldb::Snapshot *snapshot = db->GetSnapshot();
    std::string value;
    for (int n = 0; n < 4000; ++n) db->Get({}, key(n), &value);
    leveldb::Iterator *rows = db->NewIterator({});
    for (rows->SeekToFirst(); rows->Valid(); rows->Next()) {}
    delete rows;
    db->ReleaseSnapshot(snapshot);
    db->CompactRange(nullptr, nullptr);
    delete db;
  }
}
