/* exec/applets.h - the roles that the one executable takes. */
#pragma once

#include "core/base/mem.h"

enum applet_kind {
	OWN = 0, /* only as `sluice NAME` */
	LINKED = 1, /* also by a link of that name in DIR/bin */
	DAEMON = 2, /* frees what it holds; the others leave that to exit */
};

/* name, function, kind, summary (NULL hides it from the help) */
#define APPLETS(F) \
	F("up", up, OWN, "create the cluster, or start what is not running") \
	F("down", down, OWN, "stop it, and keep its data") \
	F("status", status, OWN, "show its daemons and its queue") \
	F("restart", restart, OWN, \
	  "run its daemons from this executable; jobs go on") \
	F("join", join, OWN, \
	  "make this host a node or a login host of a cluster") \
	F("token", token, OWN, "make a token with which hosts can join") \
	F("remove", remove, OWN, "remove hosts, and revoke their keys") \
	F("rekey", rekey, OWN, "replace the cluster's key") \
	F("trust", trust, OWN, \
	  "trust another cluster, or list those that are") \
	F("install", install, OWN, \
	  "install the commands, and start with the system") \
	F("uninstall", uninstall, OWN, \
	  "remove what was installed, and keep the data") \
	F("completion", completion, OWN, \
	  "print the completion script for bash or zsh") \
	F("complete", complete, OWN, NULL) \
	F("doctor", doctor, OWN, "check what usually goes wrong") \
	F("policy", policy, OWN, "try a job_submit.lua on a job") \
	F("provider", provider, OWN, \
	  "list or delete the machines of node sets") \
	F("apply", apply, OWN, \
	  "show what an edited slurm.conf changes, and put it in force") \
	F("config", config, OWN, "check a slurm.conf") \
	F("simulate", simulate, OWN, \
	  "replay a trace or past jobs under other settings") \
	F("why", why, OWN, "say why a job waits, or what ended it") \
	F("backup", backup, OWN, \
	  "copy its jobs, accounts and key to one file") \
	F("restore", restore, OWN, "go back to a backup") \
	F("purge", purge, OWN, "delete or archive old jobs") \
	F("import", import, OWN, \
	  "take in past jobs from Slurm, or from an archive") \
	F("pam", pam, OWN, "for pam_exec: tie ssh logins to jobs") \
	F("wait", wait, OWN, "wait until jobs have ended") \
	F("events", events, OWN, "follow the changes of jobs and nodes") \
	F("web", web, OWN, "see and steer the cluster in a browser") \
	F("sbatch", sbatch, LINKED, "submit a batch script") \
	F("srun", srun, LINKED, "run parallel tasks") \
	F("salloc", salloc, LINKED, "get an allocation") \
	F("sattach", sattach, LINKED, "follow a running step") \
	F("sbcast", sbcast, LINKED, "copy a file to a job's nodes") \
	F("squeue", squeue, LINKED, "list the queue") \
	F("sinfo", sinfo, LINKED, "list partitions and nodes") \
	F("sprio", sprio, LINKED, "list the factors of jobs' priorities") \
	F("scancel", scancel, LINKED, "cancel or signal jobs") \
	F("sstat", sstat, LINKED, "show what running steps have used") \
	F("seff", seff, LINKED, "show how much of its allocation a job used") \
	F("profile", profile, OWN, "export a job's time series as CSV") \
	F("sacct", sacct, LINKED, "list past and present jobs") \
	F("scontrol", scontrol, LINKED, \
	  "show and change jobs, nodes and partitions") \
	F("sacctmgr", sacctmgr, LINKED, \
	  "show and change accounts, users and QOS") \
	F("sshare", sshare, LINKED, "list shares and usage") \
	F("sreport", sreport, LINKED, "report on usage") \
	F("mybalance", mybalance, LINKED, \
	  "show the hours granted, used and left") \
	F("sdiag", sdiag, LINKED, "show the controller's counters") \
	F("sjobexitmod", sjobexitmod, LINKED, \
	  "set a past job's derived exit code and comment") \
	F("qsub", qsub, LINKED, "submit a PBS script") \
	F("qstat", qstat, LINKED, "list jobs as PBS does") \
	F("qdel", qdel, LINKED, "cancel jobs as PBS does") \
	F("pbsnodes", pbsnodes, LINKED, "list nodes as PBS does") \
	F("bsub", bsub, LINKED, "submit an LSF script or a command") \
	F("bjobs", bjobs, LINKED, "list jobs as LSF does") \
	F("bkill", bkill, LINKED, "cancel or signal jobs as LSF does") \
	F("slurmctld", slurmctld, LINKED | DAEMON, "the controller") \
	F("slurmd", slurmd, LINKED | DAEMON, "a node's agent") \
	F("output-reader", output_reader, OWN, NULL) \
	F("provider-run", provider_run, OWN, NULL) \
	F("local-machine", local_machine, OWN, NULL) \
	F("hook-keeper", hook_keeper, OWN, NULL) \
	F("policy-worker", policy_worker, DAEMON, NULL)

/* Each gets the arguments after its name, up to a NULL. */
#define F(name, function, kind, summary) int function##_main(char **args);
APPLETS(F)
#undef F

struct applet {
	const char *name;
	int (*main)(char **args);
	unsigned kind;
	const char *summary;
};

extern const struct applet applets[]; /* ends with an empty row */

const struct applet *applet_named(const char *name);
int applet_run(const struct applet *applet, char **args);
/* Serves a word that names no applet: --help, --version, or a mistake. */
int applet_none(const char *word);
