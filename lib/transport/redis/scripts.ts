/**
 * The Lua that keeps lines and members, beside BullMQ's own. Each script's first
 * argument is the key prefix. Every expiry is by Redis's clock.
 */

const PRELUDE = `
local call, prefix = redis.call, ARGV[1]
local lines, members = prefix .. ":lines", prefix .. ":members"
local expiries, workers = prefix .. ":expiries", prefix .. ":workers"

local function now()
  local time = call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function queue(kind, job, epoch)
  return prefix .. ":" .. kind .. "." .. job .. "." .. epoch .. ":"
end

-- Gives the epoch, as text, and the expiry.
local function read(record)
  local epoch, expiry = string.match(record or "", "^(%d+) (%d+)$")
  return epoch, tonumber(expiry)
end

-- BullMQ's own "obliterate" takes several calls, between which an answer could land.
local function drop(job, epoch)
  for _, kind in ipairs({"rollouts", "groups"}) do
    local base = queue(kind, job, epoch)
    for _, list in ipairs({"wait", "active"}) do
      for _, id in ipairs(call("LRANGE", base .. list, 0, -1)) do
        call("DEL", base .. id, base .. id .. ":lock")
      end
    end
    for _, key in ipairs({"wait", "active", "id", "meta", "events", "marker"}) do
      call("DEL", base .. key)
    end
  end
end
`;

const BODIES = {
  keepLine: `
    local job, epoch, lease = ARGV[2], ARGV[3], ARGV[4]
    local known = read(call("HGET", lines, job))
    if known and tonumber(known) > tonumber(epoch) then return end
    if known and known ~= epoch then drop(job, known) end
    call("HSET", lines, job, string.format("%s %d", epoch, now() + lease))
    for _, kind in ipairs({"rollouts", "groups"}) do
      call("HSET", queue(kind, job, epoch) .. "meta", "opts.maxLenEvents", 100)
    end`,

  closeLine: `
    local job, epoch = ARGV[2], ARGV[3]
    if read(call("HGET", lines, job)) == epoch then call("HDEL", lines, job) end
    drop(job, epoch)`,

  /** Ends each transaction that adds to a queue, and undoes it if the line is gone. */
  announce: `
    local job, epoch, doorbell = ARGV[2], ARGV[3], ARGV[4]
    if read(call("HGET", lines, job)) ~= epoch then return drop(job, epoch) end
    -- An ACL may forbid it, which leaves the listeners to their polling.
    redis.pcall("PUBLISH", doorbell, "")`,

  depths: `
    local time, found, records = now(), {}, call("HGETALL", lines)
    for i = 1, #records, 2 do
      local job, epoch, expiry = records[i], read(records[i + 1])
      if epoch and expiry > time then
        local rollouts = queue("rollouts", job, epoch)
        found[#found + 1] = {
          job, epoch,
          call("LLEN", rollouts .. "wait"),
          call("LLEN", rollouts .. "active"),
          call("LLEN", queue("groups", job, epoch) .. "wait"),
        }
      end
    end
    return {call("ZCOUNT", workers, time, "+inf"), found}`,

  survey: `
    local base, active = queue("rollouts", ARGV[2], ARGV[3]), {}
    for i, id in ipairs(call("LRANGE", base .. "active", 0, -1)) do
      active[i] = {id, call("GET", base .. id .. ":lock") or ""}
    end
    return {call("LRANGE", base .. "wait", 0, -1), active}`,

  /** Unlike BullMQ's, it revives a lock that ran out while Redis was away. */
  renewLocks: `
    local base, token, lease = queue("rollouts", ARGV[2], ARGV[3]), ARGV[4], ARGV[5]
    for i = 6, #ARGV do
      local lock = base .. ARGV[i] .. ":lock"
      local holder = call("GET", lock)
      if holder == token or (not holder and call("LPOS", base .. "active", ARGV[i])) then
        call("SET", lock, token, "PX", lease)
      end
    end`,

  /** The oldest outcomes, up to about 4 MB. They stay where they are. */
  readOutcomes: `
    local base, found, bytes = queue("groups", ARGV[2], ARGV[3]), {}, 0
    local ids = call("LRANGE", base .. "wait", -256, -1)
    for i = #ids, 1, -1 do
      local fields = call("HMGET", base .. ids[i], "data", "numbers")
      local data, numbers = fields[1] or "", fields[2] or ""
      found[#found + 1] = {ids[i], data, numbers}
      bytes = bytes + #data + #numbers
      if bytes > 4000000 then break end
    end
    return found`,

  keepMember: `
    local id, record, service, expiry = ARGV[2], ARGV[3], ARGV[4], now() + ARGV[5]
    call("HSET", members, id, record)
    call("ZADD", expiries, expiry, id)
    if service == "rollout-worker" then call("ZADD", workers, expiry, id) end`,

  dropMember: `
    call("HDEL", members, ARGV[2])
    call("ZREM", expiries, ARGV[2])
    call("ZREM", workers, ARGV[2])`,

  members: `
    local found = {}
    for i, id in ipairs(call("ZRANGEBYSCORE", expiries, now(), "+inf")) do
      found[i] = call("HGET", members, id) or ""
    end
    return found`,

  /** Removes what the dead have left. */
  sweep: `
    local time, records = now(), call("HGETALL", lines)
    for i = 1, #records, 2 do
      local job, epoch, expiry = records[i], read(records[i + 1])
      if not epoch or expiry <= time then
        call("HDEL", lines, job)
        if epoch then drop(job, epoch) end
      end
    end
    for _, id in ipairs(call("ZRANGEBYSCORE", expiries, "-inf", time)) do
      call("HDEL", members, id)
      call("ZREM", expiries, id)
      call("ZREM", workers, id)
    end`,
};

export type ScriptName = keyof typeof BODIES;

export const SCRIPTS: [name: string, lua: string][] = Object.entries(
  BODIES,
).map(([name, body]) => [name, PRELUDE + body]);
