package install

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/test/harness"
)

// commandLines returns the arguments of the operator and the CronJob, with variables expanded as the kubelet does.
func commandLines(t *testing.T, manifests string) map[string][]string {
	t.Helper()
	lines := map[string][]string{}
	for kind, pod := range map[string]corev1.PodSpec{
		"Deployment": ofKind[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec,
		"CronJob":    ofKind[batchv1.CronJob](t, manifests, "CronJob")[0].Spec.JobTemplate.Spec.Template.Spec,
	} {
		container := pod.Containers[0]
		var variables []string
		for _, configMap := range ofKind[corev1.ConfigMap](t, manifests, "ConfigMap") {
			if len(container.EnvFrom) > 0 && container.EnvFrom[0].ConfigMapRef.Name == configMap.Name {
				for name, value := range configMap.Data {
					variables = append(variables, "$("+name+")", value)
				}
			}
		}
		for _, arg := range container.Args {
			lines[kind] = append(lines[kind], strings.NewReplacer(variables...).Replace(arg))
		}
	}
	return lines
}

func TestCeilingsReachTheCronJob(t *testing.T) {
	both := []string{"blocking-group", "stalled"}
	withArchive := func(values string) string { return mustRender(t, values, "--set=archive.enabled=true") }
	for _, test := range []struct {
		name, manifests string
		observeOnly     bool
		disabled        []string
	}{
		{"the overlay", kustomize(t, config+"overlays/archive-cronjob"), false, nil},
		{"a user's overlay", kustomize(t, "testdata/ceilings"), true, both},
		{"the chart", withArchive("extraArgs: [--max-age=1h]"), false, nil},
		{"values", withArchive("{observeOnly: true, disableRules: [blocking-group, stalled]}"), true, both},
		{"extra flags", withArchive(`extraArgs: [--observe-only, "--disable-rules=blocking-group,stalled"]`), true, both},
		{"a flag in two words", withArchive("{extraArgs: [--disable-rules, blocking-group], disableRules: [stalled]}"), false, both},
		{"a try to lift one", withArchive("{observeOnly: true, archive: {extraArgs: [--observe-only=false]}}"), true, nil},
	} {
		for kind, args := range commandLines(t, test.manifests) {
			t.Run(test.name+"/"+kind, func(t *testing.T) {
				flags := pflag.NewFlagSet(kind, pflag.ContinueOnError)
				flags.ParseErrorsAllowlist.UnknownFlags = true
				observeOnly, disabled := flags.Bool("observe-only", false, ""), flags.StringSlice("disable-rules", nil, "")
				harness.Must(t, flags.Parse(args))
				if *observeOnly != test.observeOnly || !slices.Equal(*disabled, test.disabled) {
					t.Errorf("%v gives %t and %v, want %t and %v", args, *observeOnly, *disabled, test.observeOnly, test.disabled)
				}
				// With --help the binary parses the flags, and does nothing else.
				mustRun(t, harness.Binary(t), append(args, "--help")...)
			})
		}
	}
}
