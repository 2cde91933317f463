# A role cannot say "its own Node", nor which fields. This does.
{{- $name := include "gpuinv.clusterName" . }}
{{- $ours := ternary "^(gpuinv[.]feature[.]node[.]kubernetes[.]io|nvidia[.]com)/" "^gpuinv[.]feature[.]node[.]kubernetes[.]io/" (dig "kubernetes" "gfd" false .Values.agent.config) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [nodes, nodes/status, events]
  matchConditions:
    - name: agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}-agent'
  variables:
    - name: own
      expression: request.userInfo.extra[?'authentication.kubernetes.io/node-name'].orValue([])
    - {name: isEvent, expression: request.resource.resource == 'events'}
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
  validations:
    - message: gpuinv may only write about the Node of its own pod
      expression: >-
        variables.isEvent
        ? [variables.new, variables.old].all(e, e == null ||
            e.involvedObject.name in variables.own && e.source.component == 'gpuinv')
        : variables.new.metadata.name in variables.own
    - message: gpuinv may only change its own labels
      expression: >-
        variables.isEvent ||
        [variables.new, variables.old].all(node, node.metadata.?labels.orValue({}).all(name,
          name.matches('{{ $ours }}') ||
          variables.new.metadata.?labels[?name] == variables.old.metadata.?labels[?name]))
    - message: gpuinv may only change its own taint
      expression: >-
        variables.isEvent ||
        variables.new.spec.?taints.orValue([]).filter(t, t.key != 'gpuinv.feature.node.kubernetes.io/unhealthy') ==
        variables.old.spec.?taints.orValue([]).filter(t, t.key != 'gpuinv.feature.node.kubernetes.io/unhealthy') &&
        variables.new.spec.?unschedulable == variables.old.spec.?unschedulable
    - message: gpuinv may only change its own condition
      expression: >-
        variables.isEvent ||
        [variables.new, variables.old].all(node, node.status.?conditions.orValue([]).all(c,
          c.type == 'GpuHealthy' ||
          c in variables.new.status.?conditions.orValue([]) && c in variables.old.status.?conditions.orValue([])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
