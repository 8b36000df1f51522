function slurm_job_submit(job)
    if job.time_limit == slurm.NO_VAL then
        job.time_limit = 30
    end
    return slurm.SUCCESS
end

function slurm_job_modify()
    return slurm.SUCCESS
end
