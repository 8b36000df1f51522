/* scontrol's commands about the daemons. */
#include <signal.h>

#include "exec/applets.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"
#include "exec/home.h"

int scontrol_set_debug(struct scontrol *s, char **words)
{
	if (!words[0] || words[1] ||
	    !list_has(
		    "quiet,fatal,error,info,verbose,debug,debug2,debug3,debug4,debug5,0,1,2,3,4,5,6,7,8,9",
		    words[0]))
		fatal("setdebug takes one level, such as error, info or debug");
	scontrol_call(s, MSG_SET_LOG_LEVEL,
		      &(struct name_list){ { words, 1 } });
	return 0;
}

int scontrol_shutdown(struct scontrol *s, char **words)
{
	pid_t pid;

	if (s->rpc.cluster)
		fatal("cluster %s is stopped only from its own hosts",
		      s->rpc.cluster);

	if (!words[0])
		return down_main(words);
	if (!list_has("slurmctld,controller", words[0]))
		fatal("shutdown takes \"slurmctld\" or nothing, and not %s",
		      words[0]);
	pid = home_daemon(home_find(NULL, false), NULL);
	if (!pid)
		fatal("the controller is not running on this host");
	if (kill(pid, SIGTERM) < 0)
		fatal("cannot stop the controller: %m");
	return 0;
}
