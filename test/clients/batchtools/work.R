library(batchtools)
options(batchtools.verbose = FALSE, batchtools.progress = FALSE)
say <- function(...) cat("said", ..., "\n")

reg <- makeRegistry("registry", seed = 1)
reg$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple", scheduler.latency = 0, fs.latency = 0)
resources <- list(ncpus = 1, memory = 300, walltime = 600)

batchMap(function(n) {
  if (n < 0) stop("broken on purpose")
  if (n == 0) {
    file.create("started")
    Sys.sleep(3600)
  }
  n^2
}, c(3, 4, 12, -1, 0))

submitJobs(data.frame(job.id = 1:3, chunk = 1), c(resources, chunks.as.arrayjobs = TRUE))
say("array", waitForJobs(1:3, sleep = 0.2), reduceResults(`+`, 1:3))

submitJobs(4, resources)
say("failure", waitForJobs(4, sleep = 0.2), grepl("on purpose", getErrorMessages(4)$message))

submitJobs(5, resources)
while (!file.exists("started")) Sys.sleep(0.1)
say("running", findRunning()$job.id)
say("killed", killJobs(5)$killed)
