#include "core/model/conf.h"

#include "core/model/option_types.h"
#include "core/model/step_options.h"
#include "core/text/words.h"

#define AT(member) offsetof(struct conf, member)

const struct setting conf_settings[] = {
	{ "AccountingStorageEnforce", &type_account_rules, AT(enforce) },
	{ "AccountingStorageTRES", &type_text, AT(tracked_tres) },
	CONFINEMENT_SETTINGS(AT(confine)),
	{ "ClusterName", &type_text, AT(cluster_name), "sluice" },
	{ "ControlMachine", &type_list, AT(controller_hosts) },
	{ "BackupController", &type_list, AT(controller_hosts) },
	{ "DefCpuPerGPU", &type_number, AT(def_cpus_per_gpu) },
	{ "DefMemPerCPU", &type_megabytes, AT(mem.def_per_cpu) },
	{ "DefMemPerGPU", &type_megabytes, AT(def_mem_per_gpu) },
	{ "DefMemPerNode", &type_megabytes, AT(mem.def_per_node) },
	{ "DependencyParameters", &type_text, AT(dependency_parameters) },
	{ "DisableRootJobs", &type_bool, AT(disable_root_jobs) },
	{ "EnforcePartLimits", &type_enforce, AT(enforce_part_limits) },
	{ "FederationParameters", &type_text, AT(federation_parameters) },
	{ "FirstJobId", &type_count, AT(first_job_id), "1" },
	{ "GresTypes", &type_text, AT(gres_types) },
	{ "JobFileAppend", &type_bool, AT(job_file_append) },
	{ "JobAcctGatherFrequency", &type_sampling, AT(sample_seconds), "30" },
	{ "JobRequeue", &type_bool, AT(job_requeue), "1" },
	{ "JobSubmitPlugins", &type_text, AT(job_submit_plugins) },
	{ "InteractiveStepOptions", &type_text, AT(interactive_options),
	  "--interactive --preserve-env --pty $SHELL" },
	{ "KillOnBadExit", &type_bool, AT(kill_on_bad_exit) },
	{ "LaunchParameters", &type_launch_parameters,
	  AT(use_interactive_step) },
	{ "TreeWidth", &type_number, AT(tree_width), "16" },
	{ "WaitTime", &type_number, AT(wait_time) },
	{ "KillWait", &type_seconds, AT(kill_wait), "30" },
	{ "MailDomain", &type_text, AT(mail_domain) },
	{ "MailProg", &type_text, AT(mail_program), "/bin/mail" },
	{ "Licenses", &type_text, AT(licenses) },
	{ "MaxArraySize", &type_number, AT(max_array_size), "1001" },
	{ "MaxJobCount", &type_count, AT(max_job_count), "5000000" },
	{ "MaxJobId", &type_count, AT(max_job_id), "67043328" },
	{ "MaxMemPerCPU", &type_megabytes, AT(mem.max_per_cpu) },
	{ "MaxMemPerNode", &type_megabytes, AT(mem.max_per_node) },
	{ "MinJobAge", &type_seconds, AT(min_job_age), "300" },
	{ "OverTimeLimit", &type_limit, AT(over_time_limit) },
	{ "PropagateResourceLimits", &type_rlimits, AT(propagate), "ALL" },
	{ "PropagateResourceLimitsExcept", &type_rlimits,
	  AT(propagate_except) },
	{ "RequeueExit", &type_exit_codes, AT(requeue_exit) },
	{ "RequeueExitHold", &type_exit_codes, AT(requeue_exit_hold) },
	{ "PriorityCalcPeriod", &type_period, AT(calc_period), "5" },
	{ "PriorityDecayHalfLife", &type_period, AT(decay_half_life), "7-0" },
	{ "PriorityUsageResetPeriod", &type_reset_period, AT(reset_period) },
	{ "PrivateData", &type_private_data, AT(private_data) },
	{ "ReconfigFlags", &type_text, AT(reconfig_flags) },
	{ "ResvOverRun", &type_limit, AT(reservation_overrun) },
	{ "RebootProgram", &type_text, AT(reboot_program) },
	{ "PreemptExemptTime", &type_span, AT(scheduling.preempt_exempt) },
	{ "PreemptMode", &type_preempt_mode, AT(scheduling.preempt_mode),
	  "OFF" },
	{ "PreemptType", &type_preempt_type, AT(scheduling.preempt_type) },
	{ "PriorityFavorSmall", &type_bool, AT(scheduling.favor_small) },
	{ "PriorityFlags", &type_text, AT(scheduling.priority_flags) },
	{ "PriorityMaxAge", &type_span, AT(scheduling.max_age), "7-0" },
	{ "PriorityType", &type_priority_type, AT(scheduling.priority_type) },
	{ "PriorityWeightAge", &type_weights[FACTOR_AGE],
	  AT(scheduling.weights) },
	{ "PriorityWeightAssoc", &type_weights[FACTOR_ASSOC],
	  AT(scheduling.weights) },
	{ "PriorityWeightFairShare", &type_weights[FACTOR_FAIRSHARE],
	  AT(scheduling.weights) },
	{ "PriorityWeightJobSize", &type_weights[FACTOR_SIZE],
	  AT(scheduling.weights) },
	{ "PriorityWeightPartition", &type_weights[FACTOR_PARTITION],
	  AT(scheduling.weights) },
	{ "PriorityWeightQOS", &type_weights[FACTOR_QOS],
	  AT(scheduling.weights) },
	{ "PriorityWeightTRES", &type_tres_weights, AT(scheduling.weights) },
	{ "SchedulerParameters", &type_sched_options, AT(scheduling.options) },
	{ "SchedulerType", &type_scheduler_type,
	  AT(scheduling.scheduler_type) },
	{ "MpiDefault", &type_mpi, AT(mpi_default) },
	{ "ReturnToService", &type_number, AT(return_to_service), "1" },
	{ "SelectTypeParameters", &type_text, AT(select_parameters),
	  "CR_Core_Memory" },
	{ "SlurmctldDebug", &type_text, AT(controller_debug), "info" },
	{ "SlurmctldHost", &type_list, AT(controller_hosts) },
	{ "StateSaveLocation", &type_text, AT(shared_folder) },
	{ "SlurmctldPort", &type_number, AT(controller_port) },
	{ "SlurmUser", &type_text, AT(controller_user) },
	{ "SlurmdDebug", &type_text, AT(agent_debug), "info" },
	{ "SlurmdParameters", &type_text, AT(agent_parameters) },
	{ "SlurmdPort", &type_number, AT(agent_port) },
	{ "SlurmdTimeout", &type_seconds, AT(agent_timeout), "300" },
	{ "TopologyPlugin", &type_text, AT(topology_plugin) },
	/* docs/power.md */
	{ "MaxNodeCount", &type_count, AT(power.max_nodes) },
	{ "ResumeFailProgram", &type_text,
	  AT(power.programs[PROGRAM_RESUME_FAIL]) },
	{ "ResumeProgram", &type_text, AT(power.programs[PROGRAM_RESUME]) },
	{ "ResumeRate", &type_number, AT(power.resume_rate), "300" },
	{ "ResumeTimeout", &type_seconds, AT(power.times.rise), "60" },
	{ "SlurmctldParameters", &type_text, AT(power.parameters) },
	{ "SuspendExcNodes", &type_text, AT(power.spared_nodes) },
	{ "SuspendExcParts", &type_text, AT(power.spared_partitions) },
	{ "SuspendExcStates", &type_text, AT(power.spared_states) },
	{ "SuspendProgram", &type_text, AT(power.programs[PROGRAM_SUSPEND]) },
	{ "SuspendRate", &type_number, AT(power.suspend_rate), "60" },
	{ "SuspendTime", &type_idle_seconds, AT(power.times.idle), "INFINITE" },
	{ "SuspendTimeout", &type_seconds, AT(power.times.fall), "30" },
	/* docs/hooks.md */
	{ "Epilog", &type_list, AT(hooks.programs[HOOK_EPILOG]) },
	{ "EpilogSlurmctld", &type_list,
	  AT(hooks.programs[HOOK_CONTROLLER_EPILOG]) },
	{ "EpilogTimeout", &type_seconds, AT(hooks.epilog_timeout) },
	{ "HealthCheckInterval", &type_seconds, AT(hooks.health_interval) },
	{ "HealthCheckNodeState", &type_text, AT(hooks.health_states), "ANY" },
	{ "HealthCheckProgram", &type_list, AT(hooks.health_program) },
	{ "HealthCheckTimeout", &type_seconds, AT(hooks.health_timeout), "60" },
	{ "MaxBatchRequeue", &type_number, AT(hooks.max_requeues), "5" },
	{ "Prolog", &type_list, AT(hooks.programs[HOOK_PROLOG]) },
	{ "PrologEpilogTimeout", &type_seconds, AT(hooks.timeout), "3600" },
	{ "PrologFlags", &type_text, AT(hooks.prolog_flags) },
	{ "PrologSlurmctld", &type_list,
	  AT(hooks.programs[HOOK_CONTROLLER_PROLOG]) },
	{ "PrologTimeout", &type_seconds, AT(hooks.prolog_timeout) },
	{ "SrunEpilog", &type_text, AT(hooks.srun_epilog) },
	{ "SrunProlog", &type_text, AT(hooks.srun_prolog) },
	{ "TaskEpilog", &type_text, AT(hooks.task_epilog) },
	{ "TaskProlog", &type_text, AT(hooks.task_prolog) },
	{ 0 },
};

/* Keys that choose among Slurm's plugins, daemons and files, or tune them. */
static const char *const meaningless[] = {
	"AccountingStorageBackupHost",
	"AccountingStorageExternalHost",
	"AccountingStorageHost",
	"AccountingStorageLoc",
	"AccountingStorageParameters",
	"AccountingStoragePass",
	"AccountingStoragePort",
	"AccountingStorageType",
	"AccountingStorageUser",
	"AccountingStoreJobComment",
	"AuthAltParameters",
	"AuthAltTypes",
	"AuthInfo",
	"AuthType",
	"BatchStartTimeout",
	"CacheGroups",
	"CertgenParameters",
	"CertgenType",
	"CertmgrParameters",
	"CertmgrType",
	"CheckpointType",
	"CommunicationParameters",
	"CredType",
	"CryptoType",
	"DataParserParameters",
	"DebugFlags",
	"DefaultStorageHost",
	"DefaultStorageLoc",
	"DefaultStoragePass",
	"DefaultStoragePort",
	"DefaultStorageType",
	"DefaultStorageUser",
	"EioTimeout",
	"EpilogMsgTime",
	"FastSchedule",
	"GetEnvTimeout",
	"GroupUpdateForce",
	"GroupUpdateTime",
	"HashPlugin",
	"HttpParserType",
	"JobAcctGatherType",
	"JobCheckpointDir",
	"JobCompHost",
	"JobCompParams",
	"JobCompPass",
	"JobCompPort",
	"JobCompUser",
	"JobCredentialPrivateKey",
	"JobCredentialPublicCertificate",
	"KeepAliveTime",
	"LaunchType",
	"LogTimeFormat",
	"MaxDBDMsgs",
	"MessageTimeout",
	"MsgAggregationParams",
	"PluginDir",
	"PrEpParameters",
	"PrEpPlugins",
	"ProctrackType",
	"SchedulerPort",
	"SchedulerRootFilter",
	"SelectType",
	"SlurmctldLogFile",
	"SlurmctldPidFile",
	"SlurmctldSyslogDebug",
	"SlurmdLogFile",
	"SlurmdPidFile",

	"SlurmdSpoolDir",
	"SlurmdSyslogDebug",
	"SlurmdUser",
	"SlurmSchedLogFile",
	"SlurmSchedLogLevel",
	"SrunPortRange",

	"SwitchParameters",
	"SwitchType",
	"TCPTimeout",
	"TrackWCKey",
	"TLSParameters",
	"TLSType",
	"UrlParserType",
	NULL,
};

/* Keys that would change what a cluster does, and have no effect here. */
static const char *const not_honoured[] = {
	"AccountingStoreFlags",
	"AcctGatherEnergyType",
	"AcctGatherFilesystemType",
	"AcctGatherInfinibandType",
	"AcctGatherInterconnectType",
	"AcctGatherNodeFreq",
	"AcctGatherProfileType",
	"AllowSpecResourcesUsage",
	"BackupAddr",

	"BcastExclude",
	"BcastParameters",
	"BurstBufferType",
	"CliFilterParameters",
	"CliFilterPlugins",
	"CompleteWait",
	"ControlAddr",
	"CoreSpecPlugin",
	"CpuFreqDef",
	"CpuFreqGovernors",
	"ExtSensorsFreq",
	"ExtSensorsType",
	"FairShareDampeningFactor",
	"GpuFreqDef",
	"InactiveLimit",
	"JobCompLoc",
	"JobCompType",
	"JobContainerType",
	"LicenseParameters",
	"MaxStepCount",
	"MaxTasksPerNode",
	"MCSParameters",
	"MCSPlugin",
	"MemLimitEnforce",
	"MetricsType",
	"MpiParams",
	"NamespaceType",
	"NodeFeaturesPlugins",
	"PlugStackConfig",
	"PowerParameters",
	"PowerPlugin",
	"PreemptParameters",
	"PriorityParameters",
	"PrioritySiteFactorParameters",
	"PrioritySiteFactorPlugin",
	"PropagatePrioProcess",

	"ResvEpilog",
	"ResvProlog",
	"RoutePlugin",
	"SallocDefaultCommand",
	"SbcastParameters",
	"SchedulerTimeSlice",
	"ScronParameters",
	"SlurmctldAddr",
	"SlurmctldPrimaryOffProg",
	"SlurmctldPrimaryOnProg",
	"SlurmctldTimeout",
	"TmpFS",
	"TopologyParam",

	"UnkillableStepProgram",
	"UsePAM",
	"VSizeFactor",
	"X11Parameters",
	NULL,
};

static bool listed(const char *const *names, const char *key)
{
	while (*names && !str_ieq(*names, key))
		names++;
	return *names;
}

bool conf_ignores(const char *key)
{
	return listed(not_honoured, key);
}

void conf_list_keys(struct vec *keys)
{
	const char *const *lists[] = { not_honoured, meaningless };

	for (const struct setting *s = conf_settings; s->name; s++)
		vec_add(keys, (void *)s->name);
	for (size_t i = 0; i < LEN(lists); i++)
		for (const char *const *name = lists[i]; *name; name++)
			vec_add(keys, (void *)*name);
}

static int unknown_key(const char *key, struct err *err)
{
	static const char *const lines[] = { "NodeName", "NodeSet",
					     "PartitionName", "DownNodes" };
	struct speller speller = { .typed = key };
	struct vec keys = { 0 };

	conf_list_keys(&keys);
	EACH (const char, name, &keys)
		speller_try(&speller, name);
	vec_free(&keys);
	for (size_t i = 0; i < LEN(lines); i++)
		speller_try(&speller, lines[i]);
	err_set(err, "unknown key %s", key);
	return speller_suggest(&speller, "", err);
}

void conf_init(struct conf *conf)
{
	*conf = (struct conf){ 0 };
	settings_init(conf_settings, conf);
	scheduling_init(&conf->scheduling);
}

int conf_set(struct conf *conf, const char *key, const char *value,
	     struct err *err)
{
	int rc = 0;

	if (setting_find(conf_settings, key))
		rc = setting_apply(conf_settings, conf, key, value, err);
	else if (listed(not_honoured, key))
		rc = *value &&
		     !strcasestr(value, "none"); /* "off" is what it gets */
	else if (!listed(meaningless, key))
		rc = unknown_key(key, err);
	if (rc >= 0)
		strs_give(&conf->given, xasprintf("%s=%s", key, value));
	return rc;
}

void conf_init_from(struct conf *conf, const struct strs *given)
{
	struct err err;

	conf_init(conf);
	EACH (const char, setting, given) {
		size_t n = strcspn(setting, "=");
		char *key = xstrndup(setting, n);

		conf_set(conf, key, setting + n + (setting[n] == '='), &err);
		free(key);
	}
}

void conf_free(struct conf *conf)
{
	for (const struct setting *s = conf_settings; s->name; s++)
		if (s->type == &type_text || s->type == &type_hostlist)
			str_set((char **)((char *)conf + s->offset), NULL);
		else if (s->type == &type_list)
			strs_free((struct strs *)((char *)conf + s->offset));
	scheduling_free(&conf->scheduling);
	strs_free(&conf->given);
}

bool conf_counts_memory(const struct conf *conf)
{
	return !conf->select_parameters ||
	       strcasestr(conf->select_parameters, "Memory");
}

bool conf_allocates_cores(const struct conf *conf)
{
	return !conf->select_parameters ||
	       !strcasestr(conf->select_parameters, "CR_CPU");
}

uint32_t conf_silence(const struct conf *conf)
{
	if (conf->controller_hosts.n > 1)
		return TWIN_SILENCE_SECONDS;
	return conf->agent_timeout ? MIN(MAX(conf->agent_timeout / 2, 2), 60)
				   : 0;
}

char *conf_controller(const struct conf *conf, uint32_t i, bool address)
{
	const char *text = conf->controller_hosts.v[i],
		   *bracket = strchr(text, '(');

	if (address && bracket)
		text = bracket + 1;
	return xstrndup(text, strcspn(text, "()"));
}
