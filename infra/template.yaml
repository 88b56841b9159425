AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Lastro's IPL ledger. A file put under inbox/ is imported, entered and consolidated.

Parameters:
  BucketName:
    Type: String
    Description: The name of the bucket to create, which is the ledger root.
    AllowedPattern: "[a-z0-9][a-z0-9-]{1,61}[a-z0-9]"
  DatabaseSecretArn:
    Type: String
    Description: A Secrets Manager secret whose text is the PostgreSQL URL.
    AllowedPattern: "arn:[a-z-]+:secretsmanager:.+"
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets that reach the database, S3, SQS and Secrets Manager.
  SecurityGroupIds:
    Type: List<AWS::EC2::SecurityGroup::Id>
    Description: Security groups that the database lets in.
  ReportsFolder:
    Type: String
    Default: imported/reports
    Description: Where the reports go in the bucket. Not under inbox/.
    AllowedPattern: "(?!inbox(/|$))[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*"
  TimeZone:
    Type: String
    Default: America/Sao_Paulo
    Description: The time zone of the reports' timestamps.
  Holidays:
    Type: String
    Default: ""
    Description: Local bank holidays with spaces between, such as 25/01 2026-06-19.
    AllowedPattern: "[0-9/ -]*"

Globals:
  Function:
    CodeUri: ../dist/lambda
    Runtime: python3.13
    Architectures: [x86_64]
    MemorySize: 1769 # One whole processor.
    Timeout: 120
    VpcConfig:
      SubnetIds: !Ref SubnetIds
      SecurityGroupIds: !Ref SecurityGroupIds
    Environment:
      Variables:
        LASTRO_LEDGER_ROOT: !Sub s3://${BucketName}
        LASTRO_DATABASE_SECRET: !Ref DatabaseSecretArn
        LASTRO_TIMEZONE: !Ref TimeZone
        LASTRO_HOLIDAYS: !Ref Holidays
        AWS_S3_REPORTS_FOLDER: !Ref ReportsFolder

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DependsOn: UploadsMayBeAnnounced
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Ref BucketName
      # Each event then names the very bytes that it announces, even if they are overwritten.
      VersioningConfiguration: { Status: Enabled }
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      NotificationConfiguration:
        QueueConfigurations:
          # No suffix: S3's filters heed letter case, and an IPL's name may be in any.
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt ImportQueue.Arn
            Filter: { S3Key: { Rules: [{ Name: prefix, Value: inbox/ }] } }

  BucketNeedsTls:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: { Bool: { aws:SecureTransport: "false" } }

  UploadsMayBeAnnounced:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref ImportQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: s3.amazonaws.com }
            Action: sqs:SendMessage
            Resource: !GetAtt ImportQueue.Arn
            Condition:
              # By name, since the bucket waits for this policy.
              ArnEquals: { aws:SourceArn: !Sub "arn:${AWS::Partition}:s3:::${BucketName}" }
              StringEquals: { aws:SourceAccount: !Ref AWS::AccountId }

  DatabaseAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref DatabaseSecretArn
          # Lambda needs these on every resource to join a VPC. The functions' own code is denied them.
          - Effect: Allow
            Action:
              - ec2:AssignPrivateIpAddresses
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              ArnLike: { lambda:SourceFunctionArn: !Sub "arn:${AWS::Partition}:lambda:*:*:function:*" }

  Alerts:
    Type: AWS::SNS::Topic

  # The import stage

  ImportFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: lastro.aws.handlers.import_handler
      Role: !GetAtt ImportRole.Arn
      LoggingConfig: { LogGroup: !Ref ImportLogs, LogFormat: JSON, ApplicationLogLevel: INFO }
      Environment:
        Variables:
          LASTRO_NEXT_QUEUE_URL: !Ref EntriesQueue
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt ImportQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: 5 }

  ImportRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }
      ManagedPolicyArns: [!Ref DatabaseAccess]
      Policies:
        - PolicyName: stage
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ImportLogs.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt ImportQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt EntriesQueue.Arn
              - Effect: Allow
                Action: s3:GetObjectVersion
                Resource: !Sub ${Bucket.Arn}/inbox/*
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ${Bucket.Arn}/inbox/*
                  - !Sub ${Bucket.Arn}/CT32.*
                  - !Sub ${Bucket.Arn}/ct32.ld
              # Without it, S3 answers that a missing CT32.LD is forbidden.
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ${Bucket.Arn}/imported/originals/*
                  - !Sub ${Bucket.Arn}/importError/ERRO_NAME_*

  ImportLogs:
    Type: AWS::Logs::LogGroup
    Properties: { RetentionInDays: 90 }

  ImportQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 720
      RedrivePolicy: { deadLetterTargetArn: !GetAtt ImportDeadLetters.Arn, maxReceiveCount: 5 }

  ImportDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { MessageRetentionPeriod: 1209600 }

  ImportAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A file is stuck before its import stage.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt ImportDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]

  # The entries stage

  EntriesFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: lastro.aws.handlers.entries_handler
      Role: !GetAtt EntriesRole.Arn
      LoggingConfig: { LogGroup: !Ref EntriesLogs, LogFormat: JSON, ApplicationLogLevel: INFO }
      Environment:
        Variables:
          LASTRO_NEXT_QUEUE_URL: !Ref ConsolidationQueue
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt EntriesQueue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: 5 }

  EntriesRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }
      ManagedPolicyArns: [!Ref DatabaseAccess]
      Policies:
        - PolicyName: stage
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt EntriesLogs.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt EntriesQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt ConsolidationQueue.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Bucket.Arn}/imported/originals/*

  EntriesLogs:
    Type: AWS::Logs::LogGroup
    Properties: { RetentionInDays: 90 }

  EntriesQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 720
      RedrivePolicy: { deadLetterTargetArn: !GetAtt EntriesDeadLetters.Arn, maxReceiveCount: 5 }

  EntriesDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { MessageRetentionPeriod: 1209600 }

  EntriesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A file is stuck before its entries stage.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt EntriesDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]

  # The consolidation stage

  ConsolidationFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: lastro.aws.handlers.consolidation_handler
      Role: !GetAtt ConsolidationRole.Arn
      LoggingConfig: { LogGroup: !Ref ConsolidationLogs, LogFormat: JSON, ApplicationLogLevel: INFO }
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt ConsolidationQueue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: 5 }

  ConsolidationRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }
      ManagedPolicyArns: [!Ref DatabaseAccess]
      Policies:
        - PolicyName: stage
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ConsolidationLogs.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt ConsolidationQueue.Arn
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ${Bucket.Arn}/${ReportsFolder}/*
                  - !Sub ${Bucket.Arn}/importError/*
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: !Sub ${Bucket.Arn}/importError/*

  ConsolidationLogs:
    Type: AWS::Logs::LogGroup
    Properties: { RetentionInDays: 90 }

  ConsolidationQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 720
      RedrivePolicy: { deadLetterTargetArn: !GetAtt ConsolidationDeadLetters.Arn, maxReceiveCount: 5 }

  ConsolidationDeadLetters:
    Type: AWS::SQS::Queue
    Properties: { MessageRetentionPeriod: 1209600 }

  ConsolidationAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A file is stuck before its consolidation stage.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt ConsolidationDeadLetters.QueueName }]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alerts]

Outputs:
  Inbox:
    Description: Where to put IPL files.
    Value: !Sub s3://${Bucket}/inbox/
  LedgerRoot:
    Description: The value for ledger_root in lastro.toml.
    Value: !Sub s3://${Bucket}
  AlertsTopic:
    Description: Subscribe to it to hear of files that are stuck.
    Value: !Ref Alerts
