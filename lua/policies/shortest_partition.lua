-- Puts a job that names no partition into the one with the shortest time limit that it fits.
function slurm_job_submit(job, partitions, uid)
    if job.partition ~= nil or job.time_limit == slurm.NO_VAL then return slurm.SUCCESS end
    local best
    for _, partition in pairs(partitions) do
        local tighter = not best or partition.max_time < best.max_time
            or (partition.max_time == best.max_time and partition.name < best.name)
        if job.time_limit <= partition.max_time and tighter then best = partition end
    end
    if not best then
        slurm.log_user("no partition allows %d minutes", job.time_limit)
        return slurm.ESLURM_INVALID_TIME_LIMIT
    end
    job.partition = best.name
    return slurm.SUCCESS
end
