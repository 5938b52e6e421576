// Command webhook is Gantry's admission webhook server.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/gantry-admission/gantry/certs"
	"github.com/gantry-admission/gantry/internal/pace"
	"github.com/gantry-admission/gantry/internal/server"
	"github.com/gantry-admission/gantry/internal/server/admission"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "webhook:", err)
		os.Exit(2)
	}
}

func run() error {
	var opts server.Options
	flag.StringVar(&opts.Webhooks.PolicyFile, "policy", "", "policy `file`, reloaded when it changes")
	flag.BoolVar(&opts.Webhooks.Observe, "observe", false, "say what would be denied, but deny nothing, and resolve no new Workflow in place")
	flag.StringVar((*string)(&opts.Certs.Source), "cert-source", string(certs.Files),
		"where the serving certificate comes from: files, self-signed or cert-manager")
	flag.StringVar(&opts.Certs.Dir, "cert-dir", filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs"),
		"`directory` of tls.crt and tls.key, for the files source")
	flag.StringVar(&opts.Certs.Issuer, "issuer", "", "cert-manager issuer as NAME or ClusterIssuer/NAME, in place of Gantry's own CA")
	flag.StringVar(&opts.Certs.ClientCAFile, "client-ca-file", "", "admit only clients with a certificate from the CAs in this `file`")
	flag.BoolVar(&opts.SecretPaths, "secret-paths", false,
		"answer only at secret paths, which are written to the webhook configurations; every certificate source but files implies it")
	flag.StringVar(&opts.Certs.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), "gantry-system"), "namespace of Gantry's Service, Secret, Lease and ConfigMaps")
	flag.StringVar(&opts.WebhookAddress, "webhook-bind-address", ":9443", "`address` of the webhooks")
	flag.DurationVar(&opts.Webhooks.Timeout, "webhook-timeout", admission.DefaultTimeout, "timeoutSeconds of the webhook configurations")
	flag.DurationVar(&opts.Webhooks.SettleTime, "settle-time", admission.DefaultSettleTime, "how long after its last write a GitOps sync is judged again")
	flag.StringVar(&opts.HealthAddress, "health-probe-bind-address", ":8081", "`address` of /healthz and /readyz")
	flag.StringVar(&opts.MetricsAddress, "metrics-bind-address", ":8080", "`address` of /metrics, or 0 for none")
	flag.DurationVar(&opts.ShutdownDelay, "shutdown-delay", 5*time.Second, "how long to go on serving after SIGTERM")
	flag.BoolVar(&opts.Audit, "audit", false, "judge stored objects in the background, once the openreports.io CRDs exist")
	flag.DurationVar(&opts.AuditInterval, "audit-interval", 30*time.Minute, "how often the audit looks again at what has not changed")
	flag.BoolVar(&opts.CatalogStatus, "catalog-status", false, "keep the status of catalog templates, in place of what bobrapet's controller writes")
	flag.BoolVar(&opts.LeaderElect, "leader-elect", false, "run the background controllers on one replica at a time")
	level := zap.LevelFlag("log-level", zap.InfoLevel, "debug, info, warn or error")
	showVersion := flag.Bool("version", false, "print the version and exit")
	flag.Parse() // controller-runtime adds --kubeconfig
	if *showVersion {
		fmt.Println("webhook", telemetry.Version())
		return nil
	}
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	}

	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339TimeEncoder
	sink := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(os.Stderr), *level))
	zap.RedirectStdLog(sink) // net/http reports failed handshakes there
	logger := zapr.NewLogger(sink)
	log.SetLogger(logger)
	klog.SetLogger(logger)

	restConfig, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	restConfig.UserAgent = "gantry/" + telemetry.Version()
	logger.Info("Starting", "version", telemetry.Version())
	pace.Collector{Headroom: 20 << 20, UsualLimit: 108 << 20, LimitFactor: 1.5}.Start()
	return server.Run(signals.SetupSignalHandler(), restConfig, opts, logger)
}
