local counts, lines = {}, {}
for i = 1, 20000 do
  local word = ("w%d"):format(i * 7919 % 5003)
  counts[word] = (counts[word] or 0) + 1
  lines[#lines + 1] = {id = i, text = word:rep(i % 9 + 1, " "), weight = function() return i end}
end
table.sort(lines, function(a, b) return a.text < b.text or a.text == b.text and a.id < b.id end)
local total = 0
for i = 1, 300 do
  local chunk = load(("local t = {} for j = 1, %d do t[j] = j * j end return #t"):format(i))
  total = total + coroutine.wrap(function() coroutine.yield(chunk()) end)()
end
local texts = {}
for i, line in ipairs(lines) do texts[i] = line.text:upper() end
print(total, #table.concat(texts, "\n"))
