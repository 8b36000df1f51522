local hoard = {}

local mischief = {
    misrouted = function(job) job.partition = "retired" end,
    endless = function() repeat until false end,
    blocked = function(job) os.execute("touch '" .. job.work_dir .. "/blocking'; sleep 100") end,
    greedy = function() repeat hoard[#hoard + 1] = ("x"):rep(1e6) .. #hoard until false end,
    asking = function(job) job.comment = io.popen("sinfo -h -p gpu -o %N"):read("*all"):match("%S+") end,
    dated = function(job) job.comment = string.format("%u/%d", 7, 5 / 2) end,
    foreign = function(job) job.comment = require("cjson").encode({ 1 }) end,
}

function slurm_job_submit(job, partitions, uid)
    if job.name == "refused" then
        slurm.log_user("not for uid %u", uid)
        return slurm.ESLURM_ACCESS_DENIED
    end
    if mischief[job.name] then mischief[job.name](job) end
    job.time_limit = partitions.debug.max_time / 2
    return slurm.SUCCESS
end
