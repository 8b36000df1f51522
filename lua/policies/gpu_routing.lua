-- Sends jobs that ask for GPUs to the GPU partition, and keeps other jobs out of it.
local GPU_PARTITION = "gpu"

local function wants_gpus(job)
    for _, key in ipairs({ "tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task" }) do
        if (job[key] or ""):find("gpu") then return true end
    end
    return false
end

local function check(job, partition)
    if ("," .. (partition or "") .. ","):find("," .. GPU_PARTITION .. ",", 1, true) and not wants_gpus(job) then
        slurm.log_user("partition %s is for jobs with GPUs; add --gpus=1", GPU_PARTITION)
        return slurm.ESLURM_INVALID_GRES
    end
    return slurm.SUCCESS
end

function slurm_job_submit(job, partitions, uid)
    if job.partition == nil and wants_gpus(job) then job.partition = GPU_PARTITION end
    return check(job, job.partition)
end

function slurm_job_modify(change, job, partitions, uid)
    return uid == 0 and slurm.SUCCESS or check(job, change.partition)
end
