function slurm_job_submit(job, partitions, uid)
    if job.name == "refused" then
        slurm.log_user("not for uid %d", uid)
        return slurm.ESLURM_ACCESS_DENIED
    elseif job.name == "misrouted" then
        job.partition = "retired"
    elseif job.name == "endless" then
        repeat until false
    elseif job.time_limit == slurm.NO_VAL then
        job.time_limit = partitions.debug.max_time // 2
    end
    return slurm.SUCCESS
end
