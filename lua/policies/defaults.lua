-- Gives jobs a short time limit unless they ask for one, so that backfill can place them,
-- and caps interactive jobs, which people forget to end.
local DEFAULT_MINUTES = 60
local INTERACTIVE_MINUTES = 8 * 60

function slurm_job_submit(job, partitions, uid)
    if job.time_limit == slurm.NO_VAL then
        job.time_limit = DEFAULT_MINUTES
        slurm.log_user("no --time given, so the job gets %d minutes", DEFAULT_MINUTES)
    elseif job.script == nil and job.time_limit > INTERACTIVE_MINUTES and uid ~= 0 then
        job.time_limit = INTERACTIVE_MINUTES
        slurm.log_user("interactive jobs get at most %d minutes", INTERACTIVE_MINUTES)
    end
    return slurm.SUCCESS
end
