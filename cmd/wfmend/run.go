package main

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/controllers"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/version"
	"github.com/wfmend/wfmend/internal/watch"
)

func newRun() *cobra.Command {
	command := &cobra.Command{Use: "run", Short: "Run the operator", Args: cobra.NoArgs}
	process, operator := &processFlags{}, &operatorFlags{}
	process.bind(command.Flags())
	operator.bind(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := operator.options(command.Flags())
		if err != nil {
			return err
		}
		mgr, err := process.newManager(options)
		if err != nil {
			return err
		}
		if err := controllers.Setup(mgr, options); err != nil {
			return err
		}
		mgr.GetLogger().Info("Starting wfmend", "version", version.String())
		return mgr.Start(command.Context())
	}
	return command
}

// operatorFlags say what the operator does.
type operatorFlags struct {
	limits                      writeLimits
	database                    databaseOptions
	maxAge                      time.Duration
	observeOnly, acceptLikely   bool
	disabled                    ruleList
	namespace, mode, instanceID string
}

func (o *operatorFlags) bind(flags *pflag.FlagSet) {
	o.limits.bind(flags)
	o.database.bind(flags)
	flags.DurationVar(&o.maxAge, "max-age", 24*time.Hour, "Hold Workflows that last moved longer ago; 0 lifts the limit")
	flags.BoolVar(&o.observeOnly, "observe-only", false, "Write to no Workflow, whatever its namespace says")
	bindAcceptLikely(flags, &o.acceptLikely)
	flags.Var(&o.disabled, "disable-rules", "Rules that no namespace can turn on, separated by commas")
	flags.StringVar(&o.namespace, "namespace", "", "Watch only this namespace, in the mode that --mode gives")
	flags.StringVar(&o.mode, "mode", string(v1alpha1.ModeObserve), "With --namespace: observe or repair")
	flags.StringVar(&o.instanceID, "instance-id", "", "Take the Workflows of the Argo controller with this instanceID, and not those without one")
}

func (o *operatorFlags) options(flags *pflag.FlagSet) (controllers.Options, error) {
	options := controllers.Options{
		Options: watch.Options{Namespace: o.namespace, Mode: v1alpha1.Mode(o.mode), InstanceID: o.instanceID},
		Policy:  mend.DefaultPolicy().Without(o.disabled...), RepairsPerSecond: o.limits.perSecond, MaxRearchives: o.limits.maxRearchives,
		OnLargeNodes: tightenGC,
	}
	options.Policy.MaxAge, options.Policy.Rearchive = o.maxAge, o.limits.rearchive
	options.Policy.Rules.AcceptLikely = o.acceptLikely
	if o.observeOnly {
		options.Policy = options.Policy.Observing()
	}
	switch {
	case !options.Mode.Valid():
		return options, errors.New("--mode must be observe or repair")
	case flags.Changed("mode") && o.namespace == "":
		return options, errors.New("--mode needs --namespace; otherwise each namespace's label gives its mode")
	case o.maxAge < 0:
		return options, errors.New("--max-age must not be negative")
	case len(validation.IsValidLabelValue(o.instanceID)) > 0:
		return options, errors.New("--instance-id must be a valid label value")
	case o.namespace != "" && len(validation.IsDNS1123Label(o.namespace)) > 0:
		return options, errors.New("--namespace must be the name of one namespace")
	}
	_, offloads, err := o.database.open()
	if offloads != nil {
		options.Offloads = offloads
	}
	return options, cmp.Or(err, o.limits.validate())
}

// processFlags are kubebuilder's.
type processFlags struct {
	kubeconfig string
	manager    manager.Options
	log        zap.Options
}

func (p *processFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&p.kubeconfig, "kubeconfig", "", "Path of a kubeconfig; not needed in a cluster")
	flags.StringVar(&p.manager.Metrics.BindAddress, "metrics-bind-address", ":8443", "Address of the metrics; 0 turns them off")
	flags.BoolVar(&p.manager.Metrics.SecureServing, "metrics-secure", true, "Serve metrics over TLS, with authentication and authorization")
	flags.StringVar(&p.manager.Metrics.CertDir, "metrics-cert-path", "", "Folder with tls.crt and tls.key; the default is a self-signed certificate")
	flags.StringVar(&p.manager.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz")
	flags.StringVar(&p.manager.PprofBindAddress, "pprof-bind-address", "", "Address of Go's profiles, which have no authentication; off by default")
	flags.BoolVar(&p.manager.LeaderElection, "leader-elect", false, "Elect a leader, so that several replicas can run")
	flags.StringVar(&p.manager.LeaderElectionNamespace, "leader-election-namespace", "", "Namespace of the lease; the default is the operator's own")
	logFlags := flag.NewFlagSet("log", flag.ContinueOnError)
	p.log = zap.Options{TimeEncoder: zapcore.RFC3339TimeEncoder, StacktraceLevel: zapcore.PanicLevel}
	p.log.BindFlags(logFlags)
	flags.AddGoFlagSet(logFlags)
}

func (p *processFlags) newManager(operator controllers.Options) (manager.Manager, error) {
	log := newLogger(p.log)
	logf.SetLogger(log)
	klog.SetLogger(log)
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = p.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%w; run in a cluster, or pass --kubeconfig", err)
	}
	// Compressing lists would cost the API server more than the bytes are worth inside a cluster.
	config.UserAgent, config.DisableCompression = "wfmend/"+version.String(), true

	options := p.manager
	if own, _, _ := loader.Namespace(); options.LeaderElectionNamespace == "" {
		if options.LeaderElectionNamespace = own; own == "default" && config.BearerTokenFile == "" {
			options.LeaderElectionNamespace = cmp.Or(operator.Namespace, "wfmend-system")
		}
	}
	options.LeaderElectionID, options.LeaderElectionReleaseOnCancel = leaseName(operator.InstanceID), true
	options.LeaderElectionLabels = kube.OperatorSettings{
		Version: version.String(), InstanceID: operator.InstanceID, Namespace: operator.Namespace, Mode: operator.Mode,
		ObserveOnly: operator.Policy.Mode() == v1alpha1.ModeObserve, NoDatabase: operator.Offloads == nil,
	}.Labels()
	if options.Metrics.SecureServing {
		secure(&options.Metrics)
	}
	return manager.New(config, options)
}

func leaseName(instanceID string) string {
	if instanceID == "" {
		return "wfmend.wfmend.io"
	}
	digest := sha256.Sum256([]byte(instanceID)) // An id may have characters that a name may not.
	return fmt.Sprintf("wfmend-%x.wfmend.io", digest[:5])
}

func secure(metrics *metricsserver.Options) {
	metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	// HTTP/2 would only add its rapid-reset weakness.
	metrics.TLSOpts = append(metrics.TLSOpts, func(config *tls.Config) { config.NextProtos = []string{"http/1.1"} })
}
