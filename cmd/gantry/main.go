// Command gantry gives the webhook's verdicts before anything is applied.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/go-logr/logr"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the login methods that kubectl has
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/gantry-admission/gantry/internal/cli"
	"github.com/gantry-admission/gantry/internal/pace"
)

func main() {
	runtime.MemProfileRate = 0 // a library links the profiler in, and nothing reads it
	// A build makes the heap grow by leaps, which a close limit would answer with one collection after another.
	pace.Collector{Headroom: 60 << 20, UsualLimit: 98 << 20, LimitFactor: 2.2}.Start()
	// The commands report their own errors.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cli.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
