-- One step of the shared rate limit; limiter.py describes it. Amounts are in seconds of the rate, so that both
-- buckets refill by 1 a second.
local BURST = 1 -- what a bucket holds
local KEPT_FOR_QUESTIONS = 0.5 -- reports leave this much in the buckets, so that a question starts at once
local LEASE = 1 -- a waiter that has not asked again for this long has died

local action, request = ARGV[1], cjson.decode(ARGV[2])
local time = redis.call('TIME')
local now = request.now or time[1] + time[2] / 1e6

local saved = redis.call('GET', KEYS[1])
local state = saved and cjson.decode(saved)
    or { at = now, tokens = BURST, requests = BURST, paused_until = 0, arrivals = 0, waiters = {}, served = {} }
local elapsed = math.max(0, now - state.at)
state.at = now
state.tokens = math.min(BURST, state.tokens + elapsed)
state.requests = math.min(BURST, state.requests + elapsed)

local function cost(waiter)
    return math.max(waiter.tokens, waiter.requests)
end

-- Questions first. Within a priority, the tenant that has been served least, counting its waiters further ahead.
local function line_up()
    local line, served = {}, {}
    for id, waiter in pairs(state.waiters) do
        if waiter.seen < now - LEASE then state.waiters[id] = nil else line[#line + 1] = waiter end
    end
    table.sort(line, function(a, b) return a.arrival < b.arrival end)
    for _, waiter in ipairs(line) do
        waiter.turn = served[waiter.share] or state.served[waiter.share] or 0
        served[waiter.share] = waiter.turn + cost(waiter)
    end
    table.sort(line, function(a, b)
        if a.report ~= b.report then return b.report end
        if a.turn ~= b.turn then return a.turn < b.turn end
        return a.arrival < b.arrival
    end)
    return line
end

local function wait_of(me, line)
    local kept = me.report and KEPT_FOR_QUESTIONS or 0
    -- What is larger than a bucket goes when the bucket is full, and leaves a debt.
    local tokens, requests = math.min(BURST, me.tokens + kept), math.min(BURST, me.requests + kept)
    for _, ahead in ipairs(line) do
        if ahead == me then break end
        tokens, requests = tokens + ahead.tokens, requests + ahead.requests
    end
    return math.max(0, tokens - state.tokens, requests - state.requests, state.paused_until - now)
end

local function grant(me, line)
    state.tokens, state.requests = state.tokens - me.tokens, state.requests - me.requests
    -- Service is counted from the first in line, so time spent idle earns no credit and time alone no debt.
    local first = me
    for _, waiter in ipairs(line) do
        if waiter.report == me.report then first = waiter break end
    end
    state.served[me.share] = (state.served[me.share] or 0) + cost(me)
    for share, served in pairs(state.served) do
        if share:match('^%a+') == me.share:match('^%a+') then
            state.served[share] = served > first.turn and served - first.turn or nil
        end
    end
end

local wait = 0
if action == 'ask' then
    local known = state.waiters[request.id]
    state.arrivals = state.arrivals + 1
    request.arrival, request.seen = known and known.arrival or state.arrivals, now
    state.waiters[request.id] = request
    local line = line_up()
    wait = wait_of(request, line)
    if wait < 1e-4 then
        wait = 0
        grant(request, line)
    end
    if wait == 0 or wait > request.max_wait then state.waiters[request.id] = nil end
elseif action == 'refund' then
    state.tokens = math.min(BURST, state.tokens + request.tokens)
elseif action == 'pause' then
    state.paused_until = math.max(state.paused_until, now + request.seconds)
    state.tokens, state.requests = math.min(0, state.tokens), math.min(0, state.requests)
end
redis.call('SET', KEYS[1], cjson.encode(state), 'EX', 3600)
return tostring(wait)
