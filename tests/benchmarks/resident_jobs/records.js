// Many small objects, and some buffers. They all stay, so the peak does not depend on the collector.
const records = [];
for (let id = 0; id < 1200000; id++) records.push({ id, name: `user${id}`, tags: [id, id + 1] });
const buffers = Array.from({ length: 200 }, () => Buffer.alloc(100000, 1));
console.log(records.length, buffers.length);
