package harness

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

// Options say what a Cluster starts with. The default is the Workflow CRD and the install bundle.
type Options struct {
	NoWorkflowCRD, NoBundle bool
	// APIServerFlags are added to kube-apiserver's, by name without the dashes.
	APIServerFlags map[string]string
}

// Cluster is a control plane without nodes or controllers.
type Cluster struct {
	// Config, its clients and Kubeconfig are an administrator's.
	Config     *rest.Config
	Clientset  kubernetes.Interface
	Dynamic    dynamic.Interface
	Kubeconfig string
	// Dir is a scratch folder that goes with the cluster.
	Dir string

	env    *envtest.Environment
	assets string
	ports  []*Port
	serial atomic.Int64
}

// Start starts a control plane. It fails if there is none to start.
func Start(options Options) (c *Cluster, err error) {
	logf.SetLogger(logr.Discard())
	c = &Cluster{}
	if c.assets, err = Tool("control-plane"); err != nil {
		return nil, err
	}
	if c.Dir, err = os.MkdirTemp("", "wfmend-"); err != nil {
		return nil, err
	}
	c.env = &envtest.Environment{
		BinaryAssetsDirectory: c.assets, UseExistingCluster: new(false),
		ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
	}
	c.env.ControlPlane.Etcd = &envtest.Etcd{}
	c.env.ControlPlane.Etcd.Configure().Set("quota-backend-bytes", "8000000000")
	c.env.ControlPlane.GetAPIServer().CertDir = c.Dir // A folder of its own would go at each stop.
	flags := c.env.ControlPlane.GetAPIServer().Configure()
	flags.Set("shutdown-send-retry-after", "true") // Otherwise open watches delay a stop by a minute.
	for name, value := range options.APIServerFlags {
		flags.Set(name, value)
	}
	if err := c.start(options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// reservePorts replaces envtest's choice of ports, which it guards only against other envtests.
func (c *Cluster) reservePorts() error {
	for range 3 {
		port, err := ReservePort()
		if err != nil {
			return err
		}
		c.ports = append(c.ports, port)
	}
	etcd, etcdPeers, apiServer := c.ports[0], c.ports[1], c.ports[2]
	c.env.ControlPlane.Etcd.URL = &url.URL{Scheme: "http", Host: etcd.Address}
	c.env.ControlPlane.Etcd.Configure().Set("listen-peer-urls", "http://"+etcdPeers.Address)
	c.env.ControlPlane.GetAPIServer().ListenAddr = envtest.ListenAddr{Address: apiServer.Host, Port: apiServer.Number}
	return nil
}

func (c *Cluster) start(options Options) (err error) {
	if err := c.reservePorts(); err != nil {
		return err
	}
	if c.Config, err = c.env.Start(); err != nil {
		return err
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	c.Clientset, c.Dynamic = kubernetes.NewForConfigOrDie(c.Config), dynamic.NewForConfigOrDie(c.Config)
	c.Kubeconfig = filepath.Join(c.Dir, "admin.kubeconfig")
	if err := os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600); err != nil {
		return err
	}
	if !options.NoWorkflowCRD {
		err = c.InstallWorkflowCRD()
	}
	if err != nil || options.NoBundle {
		return err
	}
	return c.install(filepath.Join(Root(), "config", "install.yaml"))
}

// InstallWorkflowCRD installs our stand-in for Argo's CRD.
func (c *Cluster) InstallWorkflowCRD() error {
	return c.install(filepath.Join(Root(), "test", "harness", "workflow-crd.yaml"))
}

func (c *Cluster) install(file string) error {
	_, err := c.Kubectl("", "apply", "-f", file)
	for deadline := time.Now().Add(patience); err == nil; time.Sleep(100 * time.Millisecond) {
		// This fails at once, rather than wait, on a CRD that has no status yet.
		_, waitErr := c.Kubectl("", "wait", "crd", "--all", "--for=condition=Established")
		if waitErr == nil || time.Now().After(deadline) {
			return waitErr
		}
	}
	return err
}

// Stop ends the control plane and removes its files.
func (c *Cluster) Stop() error {
	err := c.env.Stop()
	for _, port := range c.ports {
		err = errors.Join(err, port.Release())
	}
	return errors.Join(err, os.RemoveAll(c.Dir))
}

// Main runs a package's tests on one cluster, and returns the exit code.
func Main(m interface{ Run() int }, cluster **Cluster, options Options) int {
	var err error
	code := 1
	if *cluster, err = Start(options); err == nil {
		code = m.Run()
		err = (*cluster).Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// RestartAPIServer stops the API server, calls meanwhile, and starts it on the same address.
func (c *Cluster) RestartAPIServer(t T, meanwhile func()) {
	t.Helper()
	server := c.env.ControlPlane.APIServer
	// Authn's Stop would delete the client CA that the next start needs.
	authn := server.Authn
	server.Authn = keptAuthn{authn}
	defer func() { server.Authn = authn }()
	Must(t, server.Stop())
	meanwhile()
	Must(t, server.Start())
}

type keptAuthn struct{ envtest.Authn }

func (keptAuthn) Stop() error { return nil }

// KubectlPath is the path of kubectl.
func (c *Cluster) KubectlPath() string { return filepath.Join(c.assets, "kubectl") }

// Kubectl runs kubectl as the administrator.
func (c *Cluster) Kubectl(stdin string, args ...string) (string, error) {
	common := []string{"--kubeconfig", c.Kubeconfig, "--cache-dir", filepath.Join(c.Dir, "cache")}
	command := exec.CommandContext(context.Background(), c.KubectlPath(), append(common, args...)...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

// Apply applies YAML as the administrator.
func (c *Cluster) Apply(t T, yaml string) {
	t.Helper()
	_, err := c.Kubectl(yaml, "apply", "-f", "-")
	Must(t, err)
}

// Token returns a token of a ServiceAccount.
func (c *Cluster) Token(t T, namespace, account string) string {
	t.Helper()
	request, err := c.Clientset.CoreV1().ServiceAccounts(namespace).
		CreateToken(context.Background(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	Must(t, err)
	return request.Status.Token
}

// KubeconfigFor writes a kubeconfig of a ServiceAccount, and returns its path.
func (c *Cluster) KubeconfigFor(t T, namespace, account string) string {
	t.Helper()
	return c.writeKubeconfig(t, c.Config.Host, c.Config.CAData, namespace, c.Token(t, namespace, account))
}

func (c *Cluster) writeKubeconfig(t T, server string, authority []byte, namespace, token string) string {
	t.Helper()
	path := filepath.Join(c.Dir, fmt.Sprintf("%d.kubeconfig", c.serial.Add(1)))
	Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: server, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: namespace}},
		CurrentContext: "test",
	}, path))
	return path
}
