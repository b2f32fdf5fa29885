-- Strings, tables, closures, coroutines, the compiler and files: each kind of block that Lua has.
local words = {}
for i = 1, 20000 do words[i] = ("word%d"):format(i * 7919 % 5003) .. string.rep("x", i % 70) end
local count = {}
for _, w in ipairs(words) do count[w] = (count[w] or 0) + 1 end
table.sort(words)
local function tree(d) if d == 0 then return {} end return {left = tree(d - 1), right = tree(d - 1), d} end
for _ = 1, 4 do tree(10) end
local function counter() local n = 0 return function() n = n + 1 return n end end
for _ = 1, 5000 do counter()() end
for i = 1, 300 do
  local co = coroutine.wrap(function(a) local function deep(n) if n > 0 then return deep(n - 1) + 1 end coroutine.yield(a) return 0 end deep(30) end)
  co(i)
end
for i = 1, 300 do
  local f = load("local t = {} for i = 1, 3 do if i == 2 then goto done end t[i] = function() return i + " .. i .. " end ::done:: end return t, 'k" .. i .. "'")
  load(string.dump(f))()
end
local text = table.concat(words, " ")
for w in text:gmatch("%a+%d") do count[w] = true end
text = text:gsub("x+", string.upper)
local f = io.tmpfile() f:write(text) f:seek("set") f:read("a") f:close()
pcall(error, {}) collectgarbage()
