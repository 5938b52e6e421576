package cli

import (
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// isOfKubectl is the annotation of a flag that finds the cluster.
const isOfKubectl = "kubectl"

// lineWidth is the most columns that a command's own layout takes.
const lineWidth = 100

// addTemplateFunc writes cobra's global table once, since commands may run side by side in one process.
var addTemplateFunc = sync.OnceFunc(func() { cobra.AddTemplateFunc("flagsApart", describeFlags) })

// showFlagsApart lists a command's own flags first, and kubectl's below them.
func showFlagsApart(root *cobra.Command) {
	addTemplateFunc()
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "flagsApart .LocalFlags", 1))
}

func describeFlags(all *pflag.FlagSet) string {
	own, ofKubectl := pflag.NewFlagSet("own", pflag.ContinueOnError), pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	all.VisitAll(func(flag *pflag.Flag) {
		if _, findsCluster := flag.Annotations[isOfKubectl]; findsCluster {
			ofKubectl.AddFlag(flag)
		} else {
			own.AddFlag(flag)
		}
	})
	text := own.FlagUsagesWrapped(lineWidth)
	if ofKubectl.HasFlags() {
		text += "\nConnection flags, as for kubectl:\n" + ofKubectl.FlagUsagesWrapped(lineWidth)
	}
	return text
}
