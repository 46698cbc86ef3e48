package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wfmend/wfmend/internal/argo"
)

const completionTimeout = 5 * time.Second

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

func completeWith(command *cobra.Command, flag string, values []string) {
	completeFlag(command, flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func (c connection) addCompletions(command *cobra.Command) {
	completeFlag(command, "namespace", func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return c.objectNames(command.Context(), corev1.SchemeGroupVersion.WithResource("namespaces"), false), cobra.ShellCompDirectiveNoFileComp
	})
	completeFlag(command, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.ToRawKubeConfigLoader().RawConfig() // A failure completes to nothing.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func (s *selection) completeWorkflows(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	if command.Flags().Changed("filename") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return s.connection.objectNames(command.Context(), argo.Workflows, !s.allNamespaces), cobra.ShellCompDirectiveNoFileComp
}

// objectNames gives none on a failure, which a shell has no place to show.
func (c connection) objectNames(ctx context.Context, resource schema.GroupVersionResource, inNamespace bool) (names []string) {
	client, namespace, err := c.connect()
	if err != nil {
		return nil
	}
	if !inNamespace {
		namespace = ""
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	list, err := client.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names
}
