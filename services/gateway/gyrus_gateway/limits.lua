-- Takes one request from a key's minute, its tenant's minute and its tenant's day: from all three, or from none.
-- KEYS: those three, and a mark that the key was refused lately. ARGV: the three limits.
-- Gives {which limit refuses (0 for none), seconds to wait, 1 unless the key was refused within the last minute}.
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000

local function refuse(limit, milliseconds)
  local first = redis.call('SET', KEYS[4], 1, 'NX', 'EX', 60)
  return {limit, math.ceil(milliseconds / 1000), first and 1 or 0}
end

local day = math.floor(now / 86400000)
local counted = redis.call('HMGET', KEYS[3], 'day', 'used')
local today = tonumber(counted[1]) == day and tonumber(counted[2]) or 0
if today >= tonumber(ARGV[3]) then
  return refuse(3, (day + 1) * 86400000 - now)
end

-- A minute's limit is a bucket that drains evenly, so a burst may fill it and the wait after that is short.
local levels = {}
for i = 1, 2 do
  local limit = tonumber(ARGV[i])
  local last = redis.call('HMGET', KEYS[i], 'level', 'at')
  local drained = math.max(0, now - (tonumber(last[2]) or now)) * limit / 60000
  levels[i] = math.max(0, math.min(limit, tonumber(last[1]) or 0) - drained) + 1
  if levels[i] > limit then
    return refuse(i, (levels[i] - limit) * 60000 / limit)
  end
end

for i = 1, 2 do
  redis.call('HSET', KEYS[i], 'level', levels[i], 'at', now)
  redis.call('EXPIRE', KEYS[i], 60)
end
redis.call('HSET', KEYS[3], 'day', day, 'used', today + 1)
redis.call('EXPIRE', KEYS[3], 86400)
return {0, 0, 0}
