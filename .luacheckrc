std = "lua54"
globals = { "slurm_job_submit", "slurm_job_modify" }
read_globals = { "slurm", "sluice" }
-- A policy's functions have the parameters that Slurm's interface gives them.
unused_args = false
